import json
import re

import pytest

from tests.session.conversation import write_policy
from tests.team.browser import chromium
from tests.team.helpers import decision, own_log
from tool_guard.team import report
from tool_guard.team.report import Summary

MARKUP = "echo '</code></td></table><script>window.ran=1</script><img src=x onerror=\"window.ran=1\"><!--{{7*7}}'"


def figures(page):
    return dict(re.findall(r'<dd id="(\w+)">([^<]*)', page))


def test_logs_merge_without_double_counting(command, project):
    waiting, answer = decision("npm test", "approved", machine="ada").splitlines(keepends=True)
    older = decision("ls", "ran", machine="ada", verdict="allow") + waiting
    logs = {
        "ada/monday/current.jsonl": older,
        "ada/tuesday/closed.jsonl": older + answer,
        "bob/current.jsonl": decision("git push", "skipped", machine="bob") + '{"v":1,"ty\n' + decision(verdict="deny"),
    }
    for name, text in logs.items():
        (project / "logs" / name).parent.mkdir(parents=True)
        (project / "logs" / name).write_text(text)
    done = command("report", "logs", "logs/bob/current.jsonl")
    assert done.stdout == "Wrote tool-guard-report.html: 4 decisions, leaving out 3 repeated records.\n"
    assert "skipped 1 torn or foreign line" in done.stderr
    page = (project / "tool-guard-report.html").read_text()
    assert figures(page) == {"decisions": "4", "stopped": "3", "prompts": "2", "rate": "50%", "denials": "1"}
    assert "on 3 machines" in page


def test_an_empty_log_gives_a_page_that_says_so(command):
    page = command("report", "-o", "-").stdout
    assert figures(page)["decisions"] == "0"
    assert "Nothing was stopped" in page


def test_the_page_is_bounded_and_lists_the_latest_stops(monkeypatch):
    monkeypatch.setattr(report, "MOST_STOPS", 20)

    def page(count):
        template = json.loads(decision("x" * 9000)) | {"outcome": None}
        records = [
            template | {"time": f"{2000 + n}-01-01T00:00:00.000Z", "rule": f"r{n}", "machine": f"m{n}", "tool": f"t{n}"}
            for n in reversed(range(count))
        ]
        return Summary([*records, template | {"time": "never", "verdict": "allow"}]).page(0, 0)

    small, large = page(100), page(3000)
    assert len(large) < 1.2 * len(small)
    assert "the latest 20 of 3,000" in large
    assert re.findall(r"<tr><td class=.time.>(\d{4})-", large) == [str(year) for year in range(4999, 4979, -1)]


@pytest.mark.parametrize(
    ("last", "step", "count"), [("01T05", "hour", 6), ("09T00", "6 hours", 33), ("31T00", "day", 31)]
)
def test_bars_cover_the_whole_time_with_its_gaps(last, step, count):
    times = ["2027-01-01T00:10:00.000Z", f"2027-01-{last}:10:00.000Z"]
    found, bars = Summary(json.loads(decision(time=time)) | {"outcome": None} for time in times).bars()
    assert (found, [bar.calls for bar in bars]) == (step, [1, *[0] * (count - 2), 1])


def test_in_a_real_browser(command, project, home):
    fields = dict.fromkeys(["rule", "reason", "layer", "machine", "tool"], MARKUP)
    lines = [decision(f"touch file{number}", "skipped") for number in range(60)] + [decision("git push", "approved")]
    lines += [decision(MARKUP, "approved", **fields) for _ in "ab"] + [decision("echo \u202egnp.sh", time="<b>")]
    own_log().write_text("".join(lines))
    command("report")
    with chromium(home / "browser") as tab:
        tab.open(project / "tool-guard-report.html")

        def shown(words):
            tab.value("document.getElementById('search').select()")
            tab.send("Input.insertText", text=words)
            return tab.value(
                "[...document.querySelectorAll('#stops code')].filter(e => e.checkVisibility()).map(e => e.innerText)"
            )

        tab.value("document.getElementById('search').focus()")
        assert shown("ONERROR") == [MARKUP] * 2
        assert shown("approved push") == ["git push"]
        assert shown("file0") == ["touch file0"]
        assert shown("gnp") == ["echo \\u202egnp.sh"]
        assert shown("no such call") == []
        assert len(shown("touch")) == 50
        tab.value("document.getElementById('more').click()")
        assert tab.value("document.querySelectorAll('#stops tbody tr:not([hidden])').length") == 60

        assert tab.value("[window.ran, document.images.length, document.scripts.length]") == [None, 0, 1]
        methods = [event["method"] for event in tab.events]
        assert methods.count("Network.requestWillBeSent") == 1
        assert not {"Log.entryAdded", "Runtime.exceptionThrown"} & set(methods)

        for scheme, is_light in (("light", True), ("dark", False)):
            tab.prefer(scheme)
            colours = tab.value("['backgroundColor', 'color'].map(name => getComputedStyle(document.body)[name])")
            page, text = (int(re.search(r"\d+", colour)[0]) for colour in colours)
            assert (page - text if is_light else text - page) > 180


@pytest.mark.parametrize("name", ["report", "suggest"])
def test_a_file_made_from_the_log_is_private(command, project, name):
    write_policy(project, extends="careful")
    own_log().write_text(decision())
    (project / "old").touch()
    (project / "old").chmod(0o644)
    for output in (project / "old", project / "new"):
        assert command(name, "--output", output).returncode == 0
        assert output.stat().st_mode & 0o777 == 0o600


def cells(page, table):
    body = re.search(rf'<table id="{table}">.*?<tbody>(.*?)</tbody>', page, re.S)[1]
    rows = re.findall(r"<tr>(.*?)</tr>", body, re.S)
    return [[re.sub("<.*?>", "", cell).strip() for cell in re.findall(r"<td.*?>(.*?)</td>", row)] for row in rows]


def page_of(command, lines, *options):
    own_log().write_text("".join(lines))
    return command("report", "-o", "-", *options).stdout


def test_prompts_that_were_always_approved_stand_apart(command):
    answers = {"git push": ["approved"] * 50 + ["skipped"] * 40, "make": ["approved"] * 2 + [None] * 38}
    answers |= {f"echo {'x' * 130} {number}": ["approved"] * 3 for number in range(20)}
    page = page_of(command, [decision(call, each) for call, its in answers.items() for each in its])
    assert [row[1:] for row in cells(page, "always")] == [["3", "3", "0", "0"]] * 20
    assert cells(page, "others") == [["git push Bash", "90", "50", "40", "0"], ["make Bash", "40", "2", "0", "38"]]
    assert figures(page)["rate"] == "59%"


@pytest.mark.parametrize(
    ("days", "options", "says"),
    [
        ([1, 2, 9, 10, 14], [], "3 in the last 7 days, up 50% from 2 the week before"),
        ([1, 2, 14], ["--since", "2027-01-08"], "1 in the last 7 days, down 50% from 2 the week before"),
        ([6, 14], [], "as in the week before, of which the log holds 2 days"),
        ([9, 14], [], "2 in the last 7 days, with no week before in the log"),
    ],
)
def test_the_change_from_the_week_before(command, days, options, says):
    page = page_of(command, [decision(time=f"2027-01-{day:02}T10:00:00.000Z") for day in days], *options)
    assert says in " ".join(page.split())
    assert ("(--since 2027-01-08)" if options else "No filter is in force") in page


def test_projects_of_one_name_are_told_apart(command):
    page = page_of(command, [decision(project=path) for path in ("/w/pay/backend", "/w/shop/backend", "/w/web")])
    assert [row[0] for row in cells(page, "projects")] == ["pay/backend", "shop/backend", "web"]


def test_whole_calls_can_be_searched_and_read_on_a_phone(command, project, home):
    long = f"git commit -m '{'word ' * 200}' && git push --force && echo {'done ' * 100}".strip()
    lines = [decision(long), decision(tool="Grep", input={"pattern": "TOKEN", "path": "/home/ada/app/secrets"})]
    lines += [decision(tool="mcp__chat__post", input={"query": "x", "title": "Größe 東京"})]
    own_log().write_text("".join(lines))
    command("report")
    with chromium(home / "browser") as tab:
        tab.send("Emulation.setDeviceMetricsOverride", width=390, height=800, deviceScaleFactor=1, mobile=False)
        tab.open(project / "tool-guard-report.html")
        assert tab.value("document.documentElement.scrollWidth") <= 390
        assert tab.value("document.querySelector('#stops code').closest('td').offsetWidth") > 300
        tab.value("document.getElementById('search').focus()")
        for words, text in (("git push --force", long), ("secrets", "TOKEN in secrets"), ("größe 東京", "Größe 東京")):
            tab.value("document.getElementById('search').select()")
            tab.send("Input.insertText", text=words)
            [row] = tab.value("[...document.querySelectorAll('#stops tbody tr:not([hidden])')].map(e => e.innerText)")
            assert text in row


def test_a_repositorys_link_does_not_get_another_file_overwritten(command, project, home):
    (home / ".bashrc").write_text("mine")
    (project / "tool-guard-report.html").symlink_to(home / ".bashrc")
    assert command("report").returncode == 2
    assert (home / ".bashrc").read_text() == "mine"
