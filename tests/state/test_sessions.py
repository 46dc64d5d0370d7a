import os

from hypothesis import example, given
from hypothesis import strategies as st

from tests.session.conversation import Conversation
from tool_guard.state import sessions

IDS = st.text(min_size=1) | st.text("aA./=+6\0", min_size=1, max_size=4) | st.text("aé", min_size=90)


@given(IDS, IDS)
@example("A", "a")
@example("A", "=41")
def test_an_id_is_never_a_path_and_no_two_share_a_file(one, other):
    folder, name = os.path.split(sessions.path_of(one))
    assert folder == sessions.folder()
    assert name.isascii() and name.isprintable() and len(name) < 220 and name[0] != "."
    assert (sessions.path_of(one).lower() == sessions.path_of(other).lower()) == (one == other)


def test_a_session_with_a_hostile_id_works_inside_the_state_folder(project, home):
    chat = Conversation(project, "../../../../escaped")
    chat.type("deny Bash")
    assert chat.bash().verdict == "deny"
    assert not list(home.parent.rglob("*escaped*"))
