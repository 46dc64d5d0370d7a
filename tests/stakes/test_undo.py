"""Saving and bringing back, and what goes wrong on the way."""

import errno
import os
import resource
import shutil
import signal
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests import needs
from tests.session.conversation import Conversation, bare_environment, run_hook, write_policy
from tests.stakes import trials
from tests.trees import KEY, commit, git
from tool_guard.state.undo import saving, store

PLAN = {"notes/plan.md": "a plan\n"}


def text(work, name):
    return (work.root / name).read_text()


def stored_bytes(home):
    return sum(path.stat().st_size for path in (home / ".local/state/tool-guard/undo").rglob("*") if path.is_file())


@pytest.mark.parametrize("seed", range(60))
def test_random_losses_come_back_and_none_passes_unseen(home, seed):
    needs.bubblewrap()
    trials.play(home, seed)


def test_it_shows_what_it_will_do_and_waits_for_a_yes(work, cli):
    work.write(PLAN)
    work.do("rm notes/plan.md")
    shown = cli("undo")
    assert "rm notes/plan.md" in shown.stdout and "bring back  notes/plan.md" in shown.stdout
    assert shown.returncode == 2 and "--yes" in shown.stderr and not (work.root / "notes/plan.md").exists()
    assert cli("undo", "--yes").returncode == 0
    assert text(work, "notes/plan.md") == "a plan\n"
    assert "nothing to undo" in cli("undo", "--yes").stderr


def test_the_latest_call_that_lost_something_is_the_one(work, cli):
    work.write(PLAN | {"other.md": "other"})
    work.do("rm notes/plan.md")
    work.agent_writes("src/app.py", "over a committed file")
    work.do("rm -rf build")
    work.bash("rm -rf other.md src")  # asked, and refused
    cli("undo", "--yes")
    assert (text(work, "notes/plan.md"), text(work, "src/app.py")) == ("a plan\n", "over a committed file")


def test_an_id_and_a_path_narrow_it(work, cli):
    work.write({"a": "1", "b": "2", "c": "3"})
    id = work.do("rm a b").notice.split()[-1]
    work.do("rm c")
    assert [line[:8] for line in cli("undo", "--list").stdout.split("\n") if "  rm a b  ->  a, b" in line] == [id]
    cli("undo", id, "--path", "b", "--yes")
    assert [(work.root / name).exists() for name in "abc"] == [False, True, False]
    assert "names no save" in cli("undo", "zz").stderr


def test_an_undo_can_be_undone_so_newer_work_is_never_destroyed(work, cli):
    work.write(PLAN)
    work.do("rm notes/plan.md")
    work.write({"notes/plan.md": "newer"})
    assert "replace     notes/plan.md" in cli("undo", "--yes").stdout
    assert text(work, "notes/plan.md") == "a plan\n"
    cli("undo", "--yes")
    assert text(work, "notes/plan.md") == "newer"


def test_a_branch_with_newer_commits_is_not_moved_back(work, cli):
    commit(work.root, "lost")
    lost = git(work.root, "rev-parse HEAD").strip()
    work.do("git reset --hard HEAD~1")
    commit(work.root, "newer")
    cli("undo", "--yes")
    assert git(work.root, "log -1 --format=%s") == "newer\n"
    assert "restored/" in git(work.root, f"branch --contains {lost}")


def test_commits_outlast_gits_own_clean_up(work, cli):
    git(work.root, "switch -qc spike")
    work.write(PLAN)
    commit(work.root)
    git(work.root, "switch -q -")
    work.do("git branch -D spike")
    git(work.root, "reflog expire --expire=now --all", "gc -q --prune=now")
    assert cli("undo", "--yes").returncode == 0
    assert git(work.root, "show spike:notes/plan.md") == "a plan\n"


def test_what_was_staged_is_staged_again(work, cli):
    work.write({"src/app.py": "staged\n"})
    git(work.root, "add src/app.py")
    work.write({"src/app.py": "changed again\n"})
    work.do("git reset --hard")
    cli("undo", "--yes")
    assert (git(work.root, "show :src/app.py"), text(work, "src/app.py")) == ("staged\n", "changed again\n")


def test_the_whole_project_comes_back_with_its_history(work, cli, home):
    head = git(work.root, "rev-parse HEAD")
    work.bash("rm -rf ../project")
    shutil.rmtree(work.root)
    work.root.mkdir()
    assert cli("undo", "--yes").returncode == 0
    assert (git(work.root, "rev-parse HEAD"), git(work.root, "status --short")) == (head, "")


def test_a_patch_and_a_file_outside_are_saved_under_any_policy(work, set_policy, cli, home):
    set_policy(guards={"destructive": "off"})
    (home / "thesis.md").write_text("a thesis")
    patch = f"*** Begin Patch\n*** Delete File: {home}/thesis.md\n*** End Patch"
    Conversation(work.root, host="codex", turn_id="1").call("apply_patch", command=patch)
    (home / "thesis.md").unlink()
    cli("undo", "--yes")
    assert (home / "thesis.md").read_text() == "a thesis"


def test_a_formatter_is_undone_without_what_changed_after_it(work, cli):
    work.write(PLAN | {"src/new.ts": "new"})
    work.bash("prettier --write .")
    work.write({"src/new.ts": "formatted", "src/server.ts": "formatted"})
    work.ran()
    time.sleep(0.02)
    work.write({"notes/plan.md": "the user's later edit"})
    cli("undo", "--yes")
    names = ("src/new.ts", "src/server.ts", "notes/plan.md")
    assert [text(work, name) for name in names] == ["new", "listen(3000)\n", "the user's later edit"]


def test_the_typed_command_replaces_nothing_without_a_yes(work):
    work.write(PLAN | {"a": "old"})
    work.do("rm notes/plan.md")
    assert "Brought back 1 file" in work.type("undo")
    work.do("echo new > a")
    assert "/tool-guard undo --yes" in work.type("undo") and text(work, "a") == "new\n"
    work.type("undo --yes")
    assert text(work, "a") == "old"
    assert "--bad" in work.type("undo --bad")


def test_only_the_user_can_run_it(work, cli):
    assert work.bash("tool-guard undo --yes").verdict == "deny"
    assert "for the user" in cli("undo", "--yes", env={"CLAUDE_CODE_SESSION_ID": "one"}).stderr


def test_the_store_is_private_and_its_records_hold_no_secret(work, home):
    work.write(PLAN)
    work.bash(f"API_TOKEN={KEY} rm notes/plan.md")
    paths = list((home / ".local/state/tool-guard/undo").rglob("*"))
    assert paths and not any(path.stat().st_mode & 0o077 for path in paths)
    assert not any(KEY.encode() in path.read_bytes() for path in paths if path.is_file())


class TestATurn:
    def test_brings_back_what_no_call_was_seen_to_take(self, work, cli):
        (work.root / "docs/private.md").write_text("committed, with a mode of its own")
        (work.root / "docs/private.md").chmod(0o600)
        commit(work.root)
        work.write(PLAN | {"data/rows.csv": "1,2", "src/app.py": "changed"})
        (work.root / "README.md").unlink()
        work.prompt()
        work.bash("./tidy")
        for folder in ("notes", "data", "src", "docs"):
            shutil.rmtree(work.root / folder)
        work.write({"new.md": "new", "package.json": "changed"})
        work.prompt()
        work.read()
        assert cli("undo", "--turn", "--yes").returncode == 0
        names = ("notes/plan.md", "data/rows.csv", "src/app.py", "src/server.ts", "package.json", "new.md")
        assert [text(work, name) for name in names] == ["a plan\n", "1,2", "changed", "listen(3000)\n", "{}\n", "new"]
        assert stat.S_IMODE((work.root / "docs/private.md").stat().st_mode) == 0o600
        assert not (work.root / "README.md").exists()

    def test_has_the_bytes_that_git_would_convert(self, work, cli):
        git(work.root, "config core.autocrlf input")
        (work.root / "dos.txt").write_bytes(b"a\r\nb\r\n")
        commit(work.root)
        for _ in range(2):
            work.prompt()
            work.bash("./tidy")
        (work.root / "dos.txt").unlink()
        cli("undo", "--turn", "--yes")
        assert (work.root / "dos.txt").read_bytes() == b"a\r\nb\r\n"

    def test_covers_a_repository_inside_and_a_project_without_git(self, work, cli):
        work.write({"inner/kept.md": "committed"})
        git(work.root / "inner", "init -q")
        commit(work.root / "inner")
        work.write({"inner/new.md": "new"})
        shutil.rmtree(work.root / ".git")
        (work.root / ".git").mkdir()
        work.bash("./tidy")
        for name in ("inner/kept.md", "inner/new.md", "src/app.py"):
            (work.root / name).unlink()
        assert "Brought back 3 files" in cli("undo", "--turn", "--yes").stdout

    def test_is_not_begun_by_a_notice_from_the_host(self, work, cli):
        work.write(PLAN)
        work.bash("./tidy")
        (work.root / "notes/plan.md").unlink()
        work.prompt("<task-notification>done</task-notification>")
        work.bash("./tidy")
        cli("undo", "--turn", "--yes")
        assert text(work, "notes/plan.md") == "a plan\n"

    def test_adds_only_what_changed_to_the_store(self, work, home):
        work.write({f"data/{number}.csv": f"{number}\n" * 500 for number in range(2000)})
        work.bash("./tidy")
        size = stored_bytes(home)
        work.write({"data/7.csv": "changed"})
        work.prompt()
        work.bash("./tidy")
        assert stored_bytes(home) - size < size / 25

    def test_names_once_what_it_left_out(self, work, set_policy):
        set_policy(extends="standard", undo={"save_mb": 1})
        work.write({"data/huge.bin": "x" * (2 << 20)})
        assert "could not save data/huge.bin for this turn (over the size limit)" in work.bash("./tidy").notice
        work.prompt()
        assert work.bash("./tidy").notice == ""


class TestWhatCannotBeSaved:
    def test_a_huge_sparse_file_asks_at_once(self, work):
        with open(work.root / "disk.img", "wb") as file:
            file.truncate(1 << 40)
        for command in ("rm disk.img", "echo > disk.img"):
            assert "only copy of disk.img (NOT saved: over the size limit)" in work.bash(command).reason
        assert work.bash("echo >> disk.img").verdict == work.bash("mv disk.img other.img").verdict == "allow"

    def test_the_limit_is_for_the_whole_call(self, work, set_policy):
        set_policy(extends="standard", undo={"save_mb": 1})
        work.write({"a": "a" * 600_000, "b": "b" * 700_000})
        assert work.bash("rm a").verdict == "defer"
        assert "(b NOT saved: over the size limit)" in work.bash("rm a b").reason

    def test_a_repository_cannot_change_the_limits_or_switch_it_off_untrusted(self, work):
        work.write({"a": "a" * (2 << 20)})
        write_policy(work.root, undo={"save_mb": 1})
        assert "saved a" in work.bash("rm a").notice
        write_policy(work.root, trusted=False, undo=False)
        assert "saved a" in work.bash("rm a").notice

    def test_with_undo_off_a_deletion_asks_and_an_edit_does_not(self, work, set_policy, home):
        set_policy(extends="standard", undo=False)
        work.write({"src/app.py": "hi"})
        assert "NOT saved: undo is off" in work.bash("rm src/app.py").reason
        assert work.edit().verdict == "defer"
        assert not (home / ".local/state/tool-guard/undo").exists()

    def test_a_full_disk_asks(self, work):
        work.write({"a": "a" * 200_000})

        def fill():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

        done = run_hook(work.payload("PreToolUse", **work.call_fields("Bash", command="rm a")), preexec_fn=fill)
        assert b'"ask"' in done.stdout and b"only copy of a (NOT saved: file too large)" in done.stdout

    def test_a_store_that_cannot_be_made_asks(self, work, home):
        work.write(PLAN)
        (home / ".local/state/tool-guard/undo").write_text("in the way")
        assert "NOT saved" in work.bash("rm notes/plan.md").reason
        assert work.bash("rm src/app.py").verdict == "allow"

    def test_a_file_that_keeps_changing_asks(self, work, monkeypatch):
        work.write(PLAN)
        chunks = saving.Saver._chunks

        def while_written(self, descriptor, size):
            with open(work.root / "notes/plan.md", "a") as file:
                file.write("more")
            return chunks(self, descriptor, size)

        monkeypatch.setattr(saving.Saver, "_chunks", while_written)
        assert "NOT saved: it keeps changing" in work.bash("rm notes/plan.md").reason


class TestFaults:
    def test_a_pipe_does_not_hang_and_a_link_is_not_followed(self, work, cli, home):
        (home / "outside").mkdir()
        (home / "outside/a").write_text("outside")
        work.write(PLAN)
        os.mkfifo(work.root / "notes/pipe")
        (work.root / "notes/link").symlink_to(home / "outside")
        work.do("rm -rf notes")
        (work.root / "notes").symlink_to(home / "outside")
        assert cli("undo", "--yes").returncode == 0
        assert os.listdir(home / "outside") == ["a"] and not (work.root / "notes").is_symlink()
        assert (work.root / "notes/link").readlink() == home / "outside"

    def test_a_hostile_repository_runs_nothing_and_is_not_written_to(self, work, cli, home):
        spy = home / "spy"
        spy.write_text(f"#!/bin/sh\ntouch {home}/ran\ncat\n")
        spy.chmod(0o755)
        work.write({".gitattributes": "* filter=spy diff=spy\n", "src/app.py": "stashed"})
        git(work.root, "stash -q", "branch side")
        for hook in ("reference-transaction", "post-index-change", "post-checkout"):
            (work.root / ".git/hooks" / hook).symlink_to(spy)
        keys = "core.fsmonitor filter.spy.clean filter.spy.smudge filter.spy.process diff.spy.textconv diff.external"
        git(work.root, *[f"config {key} {spy}" for key in [*keys.split(), "core.pager", "gpg.program"]])
        git(work.root, f"config core.worktree {home}/empty")
        work.write({"src/app.py": "changed", "README.md": "# App\n"})

        def records():
            return {path: path.lstat().st_mtime_ns for path in (work.root / ".git").rglob("*")}

        before = records()
        for command in ("git reset --hard", "rm -rf src", "git stash drop"):
            assert work.bash(command).verdict == "ask"
        assert records() == before
        shutil.rmtree(work.root / "src")
        (work.root / ".git/refs/stash").unlink()
        (work.root / ".git/logs/refs/stash").unlink()
        for arguments in ([], ["--turn"]):
            cli("undo", "--yes", *arguments)
        assert (text(work, "src/app.py"), text(work, "src/server.ts")) == ("changed", "listen(3000)\n")
        assert not (home / "ran").exists()

    def test_a_conflict_in_mid_rebase_is_an_only_copy(self, work, cli):
        for branch, words in (("side", "theirs"), ("mine", "ours")):
            git(work.root, f"switch -qc {branch} " + ("HEAD" if branch == "side" else "side~1"))
            work.write({"src/app.py": words})
            commit(work.root)
        with pytest.raises(subprocess.CalledProcessError):
            git(work.root, "rebase side")
        work.write({"src/app.py": "resolved by hand"})
        assert work.bash("git stash; git checkout .").verdict == "ask"
        assert work.do("git rebase --abort").verdict == "allow"
        cli("undo", "--yes")
        assert text(work, "src/app.py") == "resolved by hand"

    def test_a_commit_that_a_rebase_skips_comes_back(self, work, cli):
        for branch, words in (("side", "theirs"), ("mine", "ours")):
            git(work.root, f"switch -qc {branch} " + ("HEAD" if branch == "side" else "side~1"))
            work.write({"src/app.py": words})
            commit(work.root)
        tip = text(work, ".git/refs/heads/mine")
        with pytest.raises(subprocess.CalledProcessError):
            git(work.root, "rebase side")
        assert work.do("git rebase --skip").verdict == "allow"
        assert text(work, ".git/refs/heads/mine") != tip
        cli("undo", "--yes")
        assert tip in [path.read_text() for path in (work.root / ".git/refs/heads").rglob("mine*")]

    def test_two_conversations_at_once_lose_nothing(self, work, cli):
        work.write({f"file{number}": f"text {number}" for number in range(12)})

        def delete(number):
            fields = Conversation(work.root, f"session{number % 2}").payload("PreToolUse", tool_use_id=str(number))
            done = run_hook(fields | {"tool_name": "Bash", "tool_input": {"command": f"rm file{number}"}})
            (work.root / f"file{number}").unlink()
            return done.stdout

        with ThreadPoolExecutor(6) as pool:
            assert all(b"saved file" in output for output in pool.map(delete, range(12)))
        assert cli("undo", "--list").stdout.count("  ->  ") >= 12
        for _ in range(12):
            work.type("undo")
        assert [text(work, f"file{number}") for number in range(12)] == [f"text {number}" for number in range(12)]

    @pytest.mark.parametrize("renames", [1, 2, 4])
    def test_a_kill_in_a_save_or_a_restore_is_made_good_by_the_next(self, work, cli, renames):
        def killed(*arguments, given=b""):
            script = (
                "import os, sys; from tool_guard.__main__ import main; replace, calls = os.replace, []\n"
                f"def dying(*a): calls.append(a); len(calls) == {renames} and os.kill(os.getpid(), 9); replace(*a)\n"
                "os.replace = dying; main()"
            )
            done = subprocess.run([sys.executable, "-c", script, *arguments], input=given, env=bare_environment())
            assert done.returncode == -signal.SIGKILL

        files = {f"notes/{number}": f"text {number}" for number in range(6)}
        work.write(files)
        payload = work.payload("PreToolUse", **work.call_fields("Bash", command="rm -rf notes"))
        killed("hook", "claude", given=store.dumps(payload))
        work.do("rm -rf notes")
        work.write({"notes/0": "newer"})
        killed("undo", "--yes")
        assert cli("undo", "--yes").returncode == 0
        assert {f"notes/{name}": text(work, f"notes/{name}") for name in os.listdir(work.root / "notes")} == files
        assert any(entry.size == len("newer") for name in store.names() for entry in store.load(name).entries())

    def test_a_damaged_copy_is_reported_and_never_written(self, work, cli):
        work.write(PLAN)
        work.do("echo new > notes/plan.md")
        (entry,) = store.load(store.names()[0]).entries()
        with open(store.content_path(entry.digest), "w") as file:
            file.write("rotted\n")
        done = cli("undo", "--yes")
        assert done.returncode == 1 and "the saved copy is damaged" in done.stdout
        assert text(work, "notes/plan.md") == "new\n"

    def test_what_cannot_be_saved_is_not_replaced(self, work, monkeypatch):
        work.write(PLAN)
        work.do("echo new > notes/plan.md")

        def full(*_):
            raise OSError(errno.ENOSPC, "No space left on device")

        monkeypatch.setattr(store.Writer, "put_stream", full)
        assert "stays as it is" in work.type("undo --yes")
        assert text(work, "notes/plan.md") == "new\n"


class TestCleaning:
    def test_the_oldest_saves_go_when_the_store_is_full(self, work, set_policy, home, cli):
        set_policy(extends="standard", undo={"total_mb": 1})
        for number in range(8):
            work.write({"big": str(number) * 300_000})
            work.do("rm big")
        assert stored_bytes(home) <= 1 << 20
        cli("undo", "--yes")
        assert text(work, "big") == "7" * 300_000

    def test_saves_go_after_their_days(self, work, clock, home):
        work.write({"old": "x" * 100_000})
        work.do("rm old")
        for day in (2, 8, 13, 17):
            clock(day)
            assert stored_bytes(home) > 100_000
            work.write({"new": str(day)})
            work.do("rm new")
        assert stored_bytes(home) < 100_000

    def test_a_record_of_a_later_release_keeps_its_contents(self, work, set_policy, home, cli):
        work.write({"old": "x" * 100_000})
        work.do("rm old")
        for name in store.names():
            save = store.load(name)
            save.facts["version"] = 2
            save.write()
        (home / ".local/state/tool-guard/undo/saves.ages").unlink()
        work.agent_writes("README.md", "new")
        assert stored_bytes(home) > 100_000
        assert "upgrade tool-guard" in cli("undo", "--list").stdout


def test_a_turn_holds_the_committed_files_of_a_nested_repository(work, cli):
    work.write({"tools/inner/a.py": "committed only there\n"})
    git(work.root / "tools/inner", "init -q", "add -A", "commit -qm a")
    work.prompt()
    work.bash("./tidy")
    shutil.rmtree(work.root / "tools")
    assert cli("undo", "--turn", "--yes").returncode == 0
    assert (work.root / "tools/inner/a.py").read_text() == "committed only there\n"


def test_what_a_program_takes_in_another_worktree_comes_back(work, cli):
    git(work.root, "worktree add -q ../other")
    note = work.root.parent / "other/note.txt"
    note.write_text("mine\n")
    work.bash("cd ../other && ./tidy")
    note.unlink()
    work.ran()
    assert cli("undo", "--yes").returncode == 0
    assert note.read_text() == "mine\n"


def test_a_removed_worktree_comes_back_as_one(work, cli):
    git(work.root, "worktree add -q ../other")
    work.write({"../other/data/rows.csv": "1\n"})
    assert "only copy" in work.do("git worktree remove ../other").reason
    assert cli("undo", "--yes").returncode == 0
    assert git(work.root.parent / "other", "status --short --ignored") == "!! data/\n"


def test_a_link_that_a_program_replaces_comes_back(work, cli):
    (work.root / "current").symlink_to("README.md")
    work.do("install -m 600 /dev/null current")
    assert cli("undo", "--yes").returncode == 0
    assert os.readlink(work.root / "current") == "README.md"


def test_a_folder_that_git_prunes_comes_back_with_its_mode(work, cli):
    work.write({"drafts/a.md": "a\n"})
    git(work.root, "add drafts")
    (work.root / "drafts").chmod(0o700)
    work.do("git rm -qf drafts/a.md")
    assert cli("undo", "--yes").returncode == 0
    assert (work.root / "drafts").stat().st_mode & 0o777 == 0o700


def test_a_rebase_of_a_named_branch_saves_that_branch(work, cli):
    git(work.root, "switch -qc spike")
    commit(work.root, "idea")
    git(work.root, "switch -q -")
    tip = (work.root / ".git/refs/heads/spike").read_text()
    work.do("git rebase --onto HEAD spike spike")
    assert (work.root / ".git/refs/heads/spike").read_text() != tip
    cli("undo", "--yes")
    assert (work.root / ".git/refs/heads/spike").read_text() == tip


@pytest.mark.parametrize("options", [(), ("--turn",)])
def test_a_named_path_comes_back_from_the_turn_that_took_it_unseen(work, cli, options):
    work.write({"data/a.csv": "first"})
    work.do("echo second > data/a.csv")
    work.prompt()
    work.bash("./unknown-program")
    shutil.rmtree(work.root / "data")
    work.ran()
    work.prompt("where is my data?")
    work.do("touch later")
    assert cli("undo", *options, "--path", "data", "--yes").returncode == 0
    assert text(work, "data/a.csv") == "second\n"
    assert "in which these paths differ" in cli("undo", *options, "--path", "README.md").stderr


def test_a_file_given_as_an_id_is_pointed_to_the_option(work, cli):
    assert "--path" in cli("undo", "notes/plan.md").stderr


def test_a_branch_is_not_moved_off_commits_that_only_the_stash_holds(work, cli):
    work.do("git switch -c spike && git commit --allow-empty -m spike")
    work.do("git switch -c topic HEAD~1 && git commit --allow-empty -m topic")
    work.do("echo more >> README.md && git stash")
    work.do("git branch -M spike")
    cli("undo", "--yes")
    assert {"spike", "topic"} <= set(git(work.root, "log --branches --format=%s").split())


def test_it_warns_before_newer_work_is_replaced_for_a_refused_call(work, cli):
    work.write(PLAN)
    assert work.bash("rm -r notes").verdict == "ask"
    work.write({"notes/plan.md": "a better plan\n"})
    assert "not seen to run" in cli("undo").stdout
    work.do("echo worse > notes/plan.md")
    assert "not seen to run" not in cli("undo").stdout
