import pytest

from tests.conftest import FILES


@pytest.fixture(scope="session")
def sample_project(tmp_path_factory):
    """The shared sample project, made once. Analysis only looks at it."""
    root = tmp_path_factory.mktemp("home").resolve() / "project"
    for name, text in {**FILES, ".git/HEAD": "ref: refs/heads/main\n"}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root
