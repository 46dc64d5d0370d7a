from subprocess import CompletedProcess

import pytest

from tool_guard.cli.app import run


@pytest.fixture
def command(project, capsys):
    """As `cli`, but in this process, which is much quicker."""

    def call(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            run([*map(str, arguments)])
        return CompletedProcess(arguments, ended.value.code, *capsys.readouterr())

    return call
