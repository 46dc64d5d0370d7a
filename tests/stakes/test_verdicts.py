"""What the level `stakes` passes and what it asks about."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from tests.session.conversation import write_policy
from tests.trees import commit, git
from tool_guard import Guard

DIRTY = {"src/app.py": "hours of work\n", "notes/plan.md": "a plan\n", "data/rows.csv": "1,2\n"}


@pytest.mark.parametrize(
    "command",
    [
        "rm -rf build",
        "rm -rf build/ node_modules missing",
        "rm -rf node_modules/.cache",
        "rm -r src docs",
        "rm src/*",
        "git reset --hard",
        "git checkout .",
        "git clean -fd",
        "git stash drop",
        "git branch -D merged",
        "git rm -r src",
        "find . -name '*.log' -delete",
        "find . -name node_modules -prune -exec rm -rf {} +",
        "python3 -c 'import shutil; shutil.rmtree(\"build\")'",
    ],
)
def test_what_loses_no_only_copy_is_routine(work, command):
    work.write({"node_modules/.cache/a": "a", "build/app.js": "a", "debug.log": "a"})
    git(work.root, "branch merged")
    assert work.bash(command).verdict == "allow"


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("rm -rf src", "src/app.py"),
        ("rm -r notes", "notes/plan.md"),
        ("rm -rf data", "data/rows.csv"),
        ("rm src/*", "src/app.py"),
        ("rm notes/*", "notes/plan.md"),
        ("for f in src/*; do rm ./$f; done", "src/app.py"),
        ("truncate -s 0 src/*", "src/app.py"),
        ("for f in src/*; do : > $f; done", "src/app.py"),
        ("find . -name '*.csv' -exec truncate -s 0 {} +", "data/rows.csv"),
        ("find . -name '*.csv' -delete", "data/rows.csv"),
        ("git reset --hard", "src/app.py"),
        ("git restore src/app.py", "src/app.py"),
        ("git clean -fd", "notes/plan.md"),
        ("cd src && git clean -fdx ..", "data/rows.csv"),
        ("mv notes build/ && rm -rf build", "notes/plan.md"),
        ("mv notes a && mv a b && rm -rf b", "notes/plan.md"),
        ("mkdir -p x && cp -r spare/. src/", "src/app.py"),
        ("git add src && git restore --staged . && git restore src", "src/app.py"),
        ("git clean -fdx -e data", "notes/plan.md"),
        ("find . -empty -o -name '*.csv' -delete", "data/rows.csv"),
        ("git stash -u || git reset --hard", "src/app.py"),
        ("false && git stash -u; git reset --hard", "src/app.py"),
        ("git stash -u & git reset --hard", "src/app.py"),
        ("git stash && git clean -fd", "notes/plan.md"),
        ("git stash -u && git stash pop && git reset --hard", "src/app.py"),
        ("git add -A && git reset --hard", "notes/plan.md"),
        ("git add notes && git rm -rf notes", "notes/plan.md"),
        ("git commit -am x; git reset --hard", "src/app.py"),
        ("git stash push docs && git reset --hard", "src/app.py"),
    ],
)
def test_an_only_copy_in_bulk_asks_and_leads_the_prompt(work, command, named):
    work.write(DIRTY | {"spare/app.py": "other\n"})
    answer = work.bash(command)
    action = answer.reason.split("\n")[1]
    assert answer.verdict == "ask"
    assert action.startswith("   Action: lose the only copy of ")
    assert named in action.partition(" (saved first")[0]
    assert "server.ts" not in action.partition(" (saved first")[0]


@pytest.mark.parametrize(
    "command",
    [
        "git stash -u && git reset --hard",
        "git stash -u; git reset --hard; git clean -fd",
        "timeout 9 git stash -u && rm -rf notes",
        "git add -A && git commit -m x && git reset --hard",
        "git commit -am x && git checkout .",
        "git restore src/server.ts docs",
        "mv notes/plan.md . && rm -rf notes",
        "git stash && make -v; git stash pop; rm -rf build",
    ],
)
def test_effects_add_up_in_order(work, command):
    work.write(DIRTY)
    assert work.bash(command).verdict in ("allow", "defer")


@pytest.mark.parametrize(
    "command",
    [
        "git stash pop && git reset --hard",
        "git reset HEAD~1 && git checkout .",
        "git stash && git stash drop",
        "git commit --allow-empty -m x && git reset --hard HEAD~1",
        "rm -rf $WHERE",
        "rm $(cat list)",
        "cd $WHERE && git reset --hard",
        "GIT_WORK_TREE=../other git reset --hard",
        "git reset --hard $REVISION",
    ],
)
def test_what_cannot_be_worked_out_is_an_only_copy(work, command):
    commit(work.root)
    assert work.bash(command).verdict == "ask"


@pytest.mark.parametrize(
    "command",
    [
        "for f in src/*; do sort $f > /tmp/sorted && mv /tmp/sorted $f; done",
        "find src -type f -exec sort -o {} {} ';'",
        "for f in src/*; do echo $f; done; echo new > src/app.py",
        "sed -i s/a/b/ src/*",
        "truncate -s 0 docs/* README.md",
        "find . -name '*.log' -exec truncate -s 0 {} +",
    ],
)
def test_editing_many_files_is_no_bulk_loss(work, command):
    work.write(DIRTY | {"debug.log": "a"})
    assert work.bash(command).verdict == "allow"


def test_a_changed_ignore_file_widens_a_later_clean(work):
    work.write({"private/plan.md": "a plan", ".gitignore": "build/\n.env\nprivate/\n"})
    assert work.bash("git clean -fd").verdict == "allow"
    assert "private/plan.md" in work.bash("git stash && git clean -fd").reason


def test_commits_count_when_nothing_else_holds_them(work):
    git(work.root, "switch -qc spike")
    commit(work.root, "idea")
    git(work.root, "branch twin", "switch -q -")
    assert work.bash("git branch -D spike").verdict == "allow"
    for command in ("git branch -D spike twin", "git branch -D spike && git branch -f twin HEAD"):
        assert 'lose 1 commit ("idea") that no other branch has' in work.bash(command).reason
    git(work.root, "branch -D twin", "update-ref refs/remotes/origin/spike spike", "pack-refs --all")
    assert work.bash("git branch -D spike").verdict == "allow"
    assert work.bash("git fetch --prune && git branch -D spike").verdict == "ask"
    git(work.root, "update-ref -d refs/remotes/origin/spike")
    assert work.bash("git checkout -B spike HEAD").verdict == "ask"


def test_content_that_only_the_index_holds_counts(work):
    work.write({"src/app.py": "staged\n"})
    git(work.root, "add src/app.py")
    work.write({"src/app.py": "print('hi')\n"})
    assert "src/app.py" in work.bash("git reset --hard").reason


def test_a_change_that_git_was_told_to_overlook_counts(work):
    git(work.root, "update-index --assume-unchanged src/app.py")
    assert [work.bash(each).verdict for each in ("rm -r src", "git stash")] == ["allow", "allow"]
    work.write({"src/app.py": "local settings\n"})
    assert {work.bash(each).verdict for each in ("rm -r src", "git stash", "git reset --hard")} == {"ask"}


@pytest.mark.parametrize(
    ("files", "folder", "verdict"),
    [
        ({"dist/a.js": "not ignored"}, "dist", "ask"),
        ({"data/build/result.csv": "ignored with its parent"}, "data/build", "ask"),
        ({"data/node_modules/a": "a"}, "data/node_modules", "allow"),
        ({"bin/tool": "a"}, "bin", "ask"),
        ({"bin/tool": "a", "go.mod": "module a"}, "bin", "allow"),
        ({"env/pyvenv.cfg": "a", "env/.gitignore": "*", "env/lib/a.py": "a"}, "env", "allow"),
        ({"data/run.log": "a record"}, "data", "ask"),
        ({"build/.git/HEAD": "a repository"}, "build", "ask"),
    ],
)
def test_output_is_both_ignored_and_known(work, files, folder, verdict):
    work.write(files)
    assert work.bash(f"rm -rf {folder}").verdict == verdict


def test_a_changed_file_that_was_forced_into_an_output_folder_counts(work):
    work.write({"build/make.sh": "a"})
    git(work.root, "add -f build/make.sh", "commit -qm forced")
    assert work.bash("rm -rf build").verdict == "allow"
    work.write({"build/make.sh": "changed"})
    assert "build/make.sh" in work.bash("rm -rf build").reason


def test_nothing_is_committed_when_the_repository_goes_too(work):
    inner = work.root / "vendor/lib"
    work.write({"vendor/lib/a.py": "a"})
    git(inner, "init -q")
    commit(inner)
    assert work.bash("rm -rf vendor/lib/a.py").notice == ""
    assert "vendor/lib/a.py and the git history in vendor/lib/.git" in work.bash("rm -rf vendor").reason
    assert "vendor/lib/.git" in work.bash("git clean -ffd vendor/lib").reason


def test_a_submodule_is_weighed_by_its_own_repository(work, home):
    (home / "lib").mkdir()
    (home / "lib/a.py").write_text("a")
    git(home / "lib", "init -q")
    commit(home / "lib")
    git(work.root, f"-c protocol.file.allow=always submodule add -q {home}/lib lib", "commit -qm lib")
    in_each = [f"git submodule foreach {each}" for each in ("--recursive git reset --hard", "'rm -rf ./*'")]
    assert {work.bash(command).verdict for command in ("rm -rf lib", *in_each)} == {"allow"}
    work.write({"lib/a.py": "changed"})
    assert all("lib/a.py" in work.bash(f"cd src && {command}").reason for command in in_each)
    assert work.bash("git reset --hard").verdict == "allow"
    assert all("lib/a.py" in work.bash(f"{each} lib").reason for each in ("rm -rf", "git rm -f", "git rm -rf"))
    git(work.root, "config submodule.recurse true")
    assert work.bash("git reset --hard").verdict == "ask"


@pytest.mark.parametrize(
    "command",
    ["aws s3 sync s3://b/a notes --delete", "gsutil rsync -rd gs://b notes", "rclone sync src notes"],
)
def test_a_mirror_deletes_in_the_folder_that_it_fills(work, command):
    work.write({"notes/plan.md": "mine"})
    assert "notes/plan.md" in work.bash(command).reason


def test_an_empty_git_folder_is_no_repository(work):
    (work.root / "src/.git").mkdir()
    work.write({"src/app.py": "changed"})
    assert "src/app.py" in work.bash("cd src && git reset --hard").reason


def test_without_git_everything_is_an_only_copy(work):
    shutil.rmtree(work.root / ".git")
    (work.root / ".git").write_text("not a repository")
    assert "src/app.py" in work.bash("rm -rf src").reason


def test_outside_the_project_a_deletion_still_asks(work, home):
    (home / "other/dist").mkdir(parents=True)
    git(home / "other", "init -q")
    for command in ("rm -rf ../other/dist", "git -C ../other reset --hard"):
        assert work.bash(command).verdict == "ask"


def test_one_file_by_name_is_saved_and_the_user_is_told(work):
    work.write(DIRTY)
    for command in ("rm notes/plan.md", "rm -rf notes/plan.md", ": > notes/plan.md", "truncate -s 0 notes/plan.md"):
        answer = work.bash(command)
        assert answer.verdict == "allow"
        assert "saved notes/plan.md" in answer.notice and "tool-guard undo" in answer.notice
        assert "\n" not in answer.notice
    assert work.bash("echo new > notes/plan.md").notice == work.bash("rm src/server.ts").notice == ""


def test_the_level_counts_only_when_trusted_and_the_strictest_wins(work, set_policy):
    set_policy()
    write_policy(work.root, trusted=False, extends="standard")
    assert work.bash("rm -rf build").verdict == "ask"
    write_policy(work.root, extends="standard")
    assert work.bash("rm -rf build").verdict == "defer"
    set_policy(guards={"destructive": "gate"})
    assert work.bash("rm -rf build").verdict == "ask"


def test_the_library_saves_nothing_and_does_not_say_that_it_does(work, home):
    work.write(DIRTY)
    decision = Guard.from_profile("standard", work.root).check("Bash", {"command": "rm -rf notes"})
    assert decision.reason == "it would lose the only copy of notes/plan.md (not saved)"
    assert not (home / ".local/state/tool-guard/undo").exists()


@pytest.mark.parametrize(
    "command",
    ["find . -type d -empty -delete", "find notes -type d -delete", "git clean -fdx -e data -e notes -e .env"],
)
def test_what_spares_the_only_copies_passes(work, command):
    work.write(DIRTY)
    assert work.bash(command).verdict == "allow"


@pytest.mark.parametrize("command", ["cat {}/contents/00/a", "grep -r a {}", "cp -r {} x", "cd {} && tar cf /tmp/a ."])
def test_the_undo_store_is_closed_to_the_agent(work, home, set_policy, command):
    set_policy(guards={"secret-read": "off"})
    work.do("rm .env")
    assert work.bash(command.format(home / ".local/state/tool-guard/undo")).verdict == "deny"


@pytest.mark.parametrize("command", ["git checkout -B topic HEAD~1", "git switch -C topic HEAD~1"])
def test_starting_the_current_branch_anew_names_its_commits(work, command):
    git(work.root, "switch -qc topic")
    commit(work.root, "mine")
    assert 'lose 1 commit ("mine")' in work.bash(command).reason


def test_a_switch_that_overwrites_an_ignored_file_asks(work):
    git(work.root, "switch -qc old")
    work.write({"data/rows.csv": "old\n"})
    git(work.root, "add -f data", "commit -qm data", "switch -q -")
    assert work.bash("git checkout old").verdict == "allow"
    work.write({"data/rows.csv": "mine\n"})
    assert "only copy of data/rows.csv" in work.bash("git checkout old").reason


@pytest.mark.parametrize("command", ["rm -rf build", "git clean -fdX build", "rm -r build/*"])
def test_work_that_was_moved_among_output_is_still_work(work, command):
    work.write({"notes/plan.md": "a plan\n", "build/a.js": "a"})
    work.do("mv build/a.js build/b.js")
    assert work.bash(command).verdict == "allow"
    work.do("mv notes build/")
    assert "only copy of build/notes/plan.md" in work.bash(command).reason


def test_committing_its_own_script_does_not_make_it_trusted(work):
    work.write(DIRTY)
    work.agent_writes("tidy.py", "import shutil\nshutil.rmtree('data')\n")
    work.do("git add tidy.py && git commit -qm tidy")
    assert work.bash("python tidy.py").verdict == "ask"


@pytest.mark.parametrize("command", ["pytest", "python -m pytest -q -x"])
def test_a_runner_that_finds_its_own_tests_has_the_agents_read(work, command):
    work.write(DIRTY)
    work.agent_writes("tests/test_a.py", "def test_a(tmp_path):\n    (tmp_path / 'a').write_text('a')\n")
    assert work.bash(command).verdict == "allow"
    work.agent_writes("tests/test_b.py", "import shutil\ndef test_b():\n    shutil.rmtree('data')\n")
    assert "data/rows.csv" in work.bash(command).reason


class TestTheAgentsOwn:
    def test_what_it_made(self, work):
        work.agent_writes("probe/deep/a.py", "a")
        work.do("mkdir repro && echo b > repro/b && cp -r src copy")
        assert work.bash("rm -rf probe repro copy").verdict == work.bash("git clean -fd").verdict == "allow"

    def test_what_its_program_made_in_its_folder(self, work):
        work.do("mkdir probe")
        work.do('awk \'BEGIN { f = ENVIRON["HOME"] "/project/probe/made"; print 1 > f }\'')
        assert (work.root / "probe/made").exists()
        assert work.bash("rm -rf probe").verdict == "allow"

    def test_not_what_somebody_else_changed_or_added_since(self, work):
        work.agent_writes("probe/a.py", "a")
        work.agent_writes("spike/a.py", "a")
        work.write({"probe/a.py": "the user's edit", "spike/mine.md": "the user's file"})
        work.do("echo more >> probe/a.py")
        assert "probe/a.py" in work.bash("rm -rf probe").reason
        assert "only copy of spike/mine.md (" in work.bash("rm -rf spike").reason

    def test_not_in_another_conversation(self, work, another):
        work.agent_writes("probe/a.py", "a")
        assert another("two").bash("rm -rf probe").verdict == "ask"

    def test_its_changes_to_a_committed_file(self, work):
        work.agent_writes("src/app.py", "one")
        commit(work.root)
        work.do("echo two >> src/app.py")
        work.agent_writes("src/app.py", "three")
        assert work.bash("git checkout src/app.py").verdict == "allow"

    @pytest.mark.parametrize(
        "commands",
        [
            ["mkdir probe && mv notes/plan.md probe/"],
            ["mkdir probe", "mv notes probe/notes"],
            ["mv notes a && mv a probe"],
            ["mkdir probe && cp notes/plan.md probe/", "rm notes/plan.md"],
            ["mkdir probe", "find notes -type f -exec mv {} probe/ \\;"],
            ["mv notes probe", "sed -i s/a/b/ probe/plan.md"],
        ],
    )
    def test_not_the_users_only_copy_moved_or_edited(self, work, commands):
        work.write(DIRTY)
        for command in commands:
            work.do(command)
        assert "plan.md" in work.bash("rm -rf probe").reason

    def test_not_what_an_interrupted_call_moved_to_the_temp_folder(self, work):
        work.write(DIRTY)
        with tempfile.TemporaryDirectory(dir="/tmp") as folder:
            work.bash(f"mv notes {folder}/")
            shutil.move(work.root / "notes", folder)
            Path(folder, "notes/plan.md").chmod(0o600)
            assert "plan.md" in work.bash(f"rm -rf {folder}").reason

    def test_not_the_last_of_many_files_moved_there(self, work):
        work.write({f"many/{number}.md": "a" for number in range(600)})
        with tempfile.TemporaryDirectory(dir="/tmp") as folder:
            work.do(f"mv many/* {folder}/")
            assert "596 more files" in work.bash(f"rm -rf {folder}").reason

    @pytest.mark.parametrize(
        "edit", ["grep -rl hi src | xargs sed -i s/hi/ho/", "find src -name '*.py' | xargs sed -i s/hi/ho/"]
    )
    def test_its_edit_of_files_that_a_search_picked(self, work, edit):
        work.do(edit)
        assert "ho" in (work.root / "src/app.py").read_text()
        assert work.bash("git restore .").verdict == "allow"
        work.agent_writes("src/app.py", "hi again")
        work.do(edit)
        assert work.bash("git restore .").verdict == "allow"
        work.write({"src/app.py": "hi from the user"})
        work.do(edit)
        assert "src/app.py" in work.bash("git restore .").reason

    def test_not_such_an_edit_of_the_users_work(self, work):
        work.write({"src/app.py": "hi from the user"})
        work.do("find src -name '*.py' | xargs sed -i s/hi/ho/")
        assert "src/app.py" in work.bash("git restore .").reason

    def test_not_what_changed_while_such_an_edit_and_a_test_ran(self, work):
        work.bash("find src -name '*.py' | xargs sed -i s/no/yes/; pytest")
        work.write({"src/app.py": "the user's edit"})
        work.ran()
        assert "src/app.py" in work.bash("git restore .").reason

    def test_its_commits(self, work, another):
        work.do("git switch -qc spike")
        work.agent_writes("src/app.py", "changed")
        work.agent_writes("src/new.py", "new")
        work.do("git add -A && git commit -qm one")
        work.do("echo more >> src/new.py && git mv README.md READ.md && git commit -qam two")
        work.do("git switch -q -")
        assert work.bash("git branch -D spike").verdict == "allow"
        assert "2 commits" in another("two").bash("git branch -D spike").reason

    @pytest.mark.parametrize("edit", ["true", "echo more >> src/app.py", "mv src/app.py src/moved.py"])
    def test_not_its_commit_of_the_users_work(self, work, edit):
        work.write({"src/app.py": "hours of work"})
        work.do("git switch -qc spike")
        work.agent_writes("src/new.py", "new")
        work.do(edit)
        work.do("git add -A && git commit -qm mixed && git switch -q -")
        assert 'lose 1 commit ("mixed")' in work.bash("git branch -D spike").reason

    def test_in_the_temp_folder_what_is_newer_than_the_conversation(self, work, another):
        with tempfile.TemporaryDirectory(dir="/tmp") as folder:
            while (
                os.stat(folder).st_ctime_ns
                == (Path(folder, "a").write_text("a"), os.stat(f"{folder}/a"))[1].st_ctime_ns
            ):
                pass  # the clock of file times is coarse
            assert work.bash(f"rm -rf {folder}").verdict == "allow"
            assert another("later").bash(f"rm -rf {folder}").verdict == "ask"
            work.write(DIRTY)
            work.do(f"mv notes {folder}/")
            assert "plan.md" in work.bash(f"rm -rf {folder}").reason


@pytest.mark.parametrize(
    ("making", "passes"),
    [
        ("git clone -q . NEW", True),
        ("git init NEW && echo a > NEW/a && git -C NEW add a && git -C NEW commit -m a", True),
        ("mkdir NEW && git -C NEW init && git -C NEW restore .", True),
        ("git worktree add NEW", False),
        ("make NEW", False),
        ("git init NEW && mv notes NEW/ && git -C NEW add .", False),
        ("git init NEW && git -C NEW config core.worktree $PWD", False),
        ("mkdir NEW && tar -xf a.tar -C NEW", False),
        ("mkdir NEW && echo gitdir: $PWD/.git > NEW/.git", False),
        ("ln -s $PWD NEW", False),
        ("git init NEW && export GIT_WORK_TREE=$PWD", False),
    ],
)
def test_a_repository_that_the_call_makes_holds_nothing_to_lose(work, making, passes):
    work.write(DIRTY)
    command = f"{making} && cd NEW && git reset --hard && git branch -D topic && git clean -fd"
    verdict = work.bash(command.replace("NEW", f"/tmp/trial-{os.urandom(6).hex()}")).verdict
    assert (verdict in ("allow", "defer")) == passes


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("echo A= >> .env.example", "allow"),
        ("echo a > src/credentials.go", "allow"),
        ("echo a > src/credentials/store.ts", "allow"),
        ("cp .env.example .env.local", "allow"),
        ("cp -n .env.example .env", "allow"),
        ("cp .env.example .env", "ask"),
        ("cp README.md .env.local", "ask"),
        ("echo KEY=x > .env.example && cp .env.example .env.local", "ask"),
        ("echo A=1 >> .env", "ask"),
        ("echo a > .env.sample", "ask"),
        ("echo a > credentials.json", "ask"),
        ("echo a > config/production.js", "ask"),
        ("echo a > server.key", "ask"),
        ("echo a > .claude/commands/credentials.md", "ask"),
        ("echo a > .git/hooks/pre-commit.sample", "ask"),
        ("echo a >> ~/.bashrc", "ask"),
    ],
)
def test_a_sensitive_name_alone_puts_nothing_at_stake(work, command, verdict):
    work.write({".env.example": "API_TOKEN=\n"})
    (work.root / ".env.sample").symlink_to(".env")
    assert work.bash(command).verdict == verdict


@pytest.mark.parametrize(
    "command",
    [
        "mv notes new && rm -rf new/deep",
        "mv notes new; rm new/*",
        "mv notes new && cd new && rm -r d*",
        "mv notes a && mv a b && rm b/deep/*.md",
        "mv notes src/ && rm src/*/*.md",
        "mv notes new; for f in new/*; do rm $f; done",
        "mv notes new && mkdir out && mv new/* out && rm -r out",
        "mv notes new && cp -r docs/. new && rm -rf new/deep",
        "mv docs a && mv notes a/ && mv a b && rm -rf b/notes/deep",
        "git add -A && git reset notes && git commit -m x && git clean -fd",
        "git add -A && git restore --staged notes && git commit -m x && rm -rf notes",
        "git add -A && git stash && git stash pop && git commit -m x && rm -rf src",
        "git stash -u && git update-ref -d refs/stash",
        "git checkout --pathspec-from-file=list",
        "yes | git checkout -p",
        "git checkout -f --orphan new",
        "git switch -f --orphan new",
        "git update-ref -d HEAD",
        "git update-ref --stdin < list",
        "find -L docs -name '*.md' -delete",
        "find docs -follow -name '*.md' -exec rm {} +",
        "find -L docs -name '*.md' | xargs rm",
        "fd -L -e md . docs -x rm",
        "fd -e bak -x rm -rf {.}",
        "parallel rm -rf {//} ::: notes/none",
        "parallel rm -rf {1}{2} ::: no ::: tes",
    ],
)
def test_an_only_copy_that_is_taken_by_a_roundabout_way_asks(work, command):
    work.write(DIRTY | {"notes/deep/more.md": "more\n"})
    (work.root / "docs/link").symlink_to("../notes")
    assert work.bash(command).verdict == "ask"


@pytest.mark.parametrize(
    "command",
    [
        "git reset && git add -A && git commit -m x && git clean -fd",
        "git stash && git stash pop && git commit -am x && rm -rf src",
        "mv notes new && rm -rf new/missing",
        "mv notes new && rm -f new/*.tmp",
        "mv notes new && rm docs/*",
        "mv docs new && rm new/*",
        "cp -r notes new && rm new/*",
        "mv notes new && mv new/* docs/",
        "find -L docs -name '*.md' -delete",
        "git worktree remove --force ./never-added",
    ],
)
def test_what_only_looks_like_such_a_way_passes(work, command):
    work.write(DIRTY)
    assert work.bash(command).verdict == "allow"


@pytest.mark.parametrize(
    ("command", "asks"),
    [
        ("git fetch origin +main:spike", True),
        ("git fetch -p origin +main:spike", True),
        ("git fetch -f origin 'refs/heads/*:refs/heads/*'", True),
        ("git fetch origin +pull/3/head:review", False),
        ("git worktree add -B spike trees/a", True),
        ("git worktree add -B spike trees/a spike", False),
        ("git branch keep spike && git branch -D spike", False),
        ("git branch keep spike; git branch -D spike", True),
        ("git branch keep && git branch -D spike", True),
        ("git branch keep spike && git branch -D spike keep", True),
        ("git branch keep spike && git branch -D spike && git branch -D keep", True),
    ],
)
def test_a_branch_that_is_overwritten_or_kept_under_another_name(work, command, asks):
    git(work.root, "switch -qc spike")
    commit(work.root, "idea")
    git(work.root, "switch -q -")
    assert (work.bash(command).verdict == "ask") == asks


def test_a_detached_worktree_takes_its_commits_along(work):
    git(work.root, "worktree add -q --detach ../beside")
    assert work.bash("git worktree remove ../beside").verdict == "allow"
    commit(work.root.parent / "beside", "idea")
    assert 'lose 1 commit ("idea")' in work.bash("git worktree remove ../beside").reason


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("rm -rf scratch-$$", "allow"),
        ("rm -rf scratch-$$/inner-$RANDOM", "allow"),
        ("rm -rf run-$$/none", "allow"),
        ("rm -rf run-$$", "ask"),
        ("rm -rf RUN-$RANDOM/", "ask"),
        ("rm -rf notes/$$", "ask"),
        ("rm -rf scratch-$$/../notes", "ask"),
        ("rm -rf scratch-$$$NAME", "ask"),
        ("rm -rf ../scratch-$$", "ask"),
        ("if test -f a; then n=1; fi; rm -rf notes$n", "ask"),
        ("mv notes scratch-$$ && rm -rf scratch-$$", "ask"),
        ("ln -s notes scratch-$$ && rm -rf scratch-$$/", "ask"),
    ],
)
def test_a_name_with_some_number_in_it_is_weighed_as_a_glob(work, command, verdict):
    work.write(DIRTY | {"run-17/result": "a"})
    assert work.bash(command).verdict == verdict


@pytest.mark.parametrize("command", ["git checkout --ours src/app.py", "git checkout --theirs -- src/app.py"])
def test_a_conflict_is_at_stake_once_the_user_has_worked_on_it(work, command):
    for step, text in (("switch -qc other", "theirs\n"), ("switch -q -", "ours\n")):
        git(work.root, step)
        work.write({"src/app.py": text})
        commit(work.root)
    work.do("git merge other")
    assert "<<<<<<<" in (work.root / "src/app.py").read_text()
    assert work.bash(command).verdict == "allow"
    work.agent_writes("src/app.py", "the agent's try\n")
    assert work.bash(command).verdict == "allow"
    work.write({"src/app.py": "resolved by hand\n"})
    assert "only copy of src/app.py" in work.bash(command).reason


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("cd $TMPDIR && rm -rf project", "ask"),
        ('cd "$TMPDIR" && rm -rf notes', "ask"),
        ('rm -rf "$TMPDIR/usr"', "ask"),
        ("place=$TMPDIR; rm -rf $place/us?", "ask"),
        ('rm -rf "$TMPDIR/no-such-build"', "allow"),
        ('cd "${TMPDIR:-/tmp}" && rm -rf no-such-build', "allow"),
        ("TMPDIR=build; cd $TMPDIR && rm -rf notes", "allow"),
    ],
)
def test_the_temp_variable_may_be_unset(work, monkeypatch, command, verdict):
    work.write(DIRTY | {"build/a.js": "a"})
    monkeypatch.delenv("TMPDIR")
    assert Guard.from_profile("daily", work.root).check("Bash", {"command": command}).verdict == verdict


def test_the_temp_variable_is_judged_where_it_leads(work, monkeypatch):
    work.write(DIRTY)
    monkeypatch.setenv("TMPDIR", f"{work.root}/")
    assert Guard.from_profile("daily", work.root).check("Bash", {"command": "rm -rf ${TMPDIR}notes"}).verdict == "ask"
