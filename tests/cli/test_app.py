import sys

import pytest

from tool_guard.cli.app import run


def status_of(*arguments):
    with pytest.raises(SystemExit) as ended:
        run(arguments)
    return ended.value.code


@pytest.mark.parametrize("stream", ["stdin", "stdout"])
def test_a_closed_stream_is_an_empty_one(stream, project, monkeypatch):
    monkeypatch.setattr(sys, stream, None)
    assert status_of("check", "--batch" if stream == "stdin" else "ls") == 0
    getattr(sys, stream).close()


@pytest.mark.skipif(sys.platform == "win32", reason="a folder in use cannot be deleted there")
def test_a_deleted_working_folder_is_named_as_the_cause(project, monkeypatch, capsys):
    (project / "gone").mkdir()
    monkeypatch.chdir(project / "gone")
    (project / "gone").rmdir()
    assert status_of("check", "ls") == 2
    assert "the current folder has been deleted" in capsys.readouterr().err
