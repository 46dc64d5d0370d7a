import pytest

from tests.session.conversation import Conversation


@pytest.fixture
def chat(project):
    return Conversation(project)
