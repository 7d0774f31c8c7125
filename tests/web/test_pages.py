"""What the pages show, and that text stays text."""

import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from starlette.testclient import TestClient

from bot.adapters.store import lessons, outcomes
from bot.adapters.store.spend import Cap, Meter
from bot.core.lessons.learned import Sighting
from bot.core.routing import Outcome
from bot.core.spend import Usage
from bot.settings import Settings
from bot.web import patches, plots
from bot.web.dashboard import create_dashboard
from tests.web.site import OPERATORS_SECRET, a_run, diff

TOKEN = "ghp_" + "aB3d" * 9
KEY_LINE = "MIIEowIBAAKCAQEAtq8Zr1vXk2" * 2


def text_of(page):
    return " ".join(re.sub(r"<[^>]*>", " ", page.text).split())


def test_markup_stays_text_under_a_policy_that_allows_nothing_from_outside(site):
    run = site.run(site.repo(), "<script>alert(1)</script> `<img src=x>` {{ 7 * 7 }} \u202e \x1b[31mred")
    client = site.client("maintainer")
    for path in ("/", f"/runs/{run}", f"/runs/{run}/attempts/2"):
        page = client.get(path)
        assert "&lt;script&gt;alert(1)" in page.text and "{{ 7 * 7 }} ‹U+202E› red" in page.text
        assert "<script>" not in page.text and "<img src=x" not in page.text and "\u202e" not in page.text
        policy = page.headers["content-security-policy"]
        assert policy.startswith("default-src 'none'") and not re.search(r"unsafe|http|\*", policy)


def test_credentials_are_hidden_wherever_they_were_stored(site):
    key = ["-----BEGIN RSA PRIVATE KEY-----", KEY_LINE, KEY_LINE, "-----END RSA PRIVATE KEY-----"]
    patch = diff(TOKEN, f"token = '{TOKEN}'", OPERATORS_SECRET, *key)
    run = site.run(site.repo(), f"{TOKEN} and {OPERATORS_SECRET}", patch)
    client = site.client("maintainer")
    for path in ("/", f"/runs/{run}", f"/runs/{run}/attempts/1"):
        page = client.get(path).text
        assert "[redacted] and [redacted]" in page
        assert not any(secret in page for secret in (TOKEN, OPERATORS_SECRET, KEY_LINE))


def test_paging_lists_each_run_of_several_repositories_once_and_newest_first(site):
    repos = [site.repo(pager="read"), site.repo(pager="read")]
    made = [site.run(repos[number % 3 == 0]) for number in range(55)]
    client = site.client("pager")
    first = client.get("/").text
    second = client.get("/" + re.search(r'href="(\?before=\d+)"', first)[1]).text
    assert [int(each) for each in re.findall(r'href="/runs/(\d+)"', first + second)] == made[::-1]
    assert "Older runs" not in second
    assert client.get(f"/repos/{repos[1].id}").text.count('href="/runs/') == 19


def test_a_run_that_has_only_just_started_has_a_page(site):
    run = site.run(site.repo(), state="preparing", rules=None, design=None, works=[])
    page = site.client("maintainer").get(f"/runs/{run}")
    assert page.status_code == 200 and "preparing" in page.text and "live.js" in page.text


def test_each_unit_and_round_of_a_longer_run_can_be_reached(site):
    first, second = a_run("The first unit").work, a_run("The second unit").work
    failed, right = second.attempts[1], second.attempts[0]
    second.attempts = [failed.model_copy(update={"id": 3}), right.model_copy(update={"id": 4})]
    second.attempts.append(right.model_copy(update={"id": 5, "arm": "ralph", "round": 2}))
    second.winner, second.verdict = 5, second.verdict.model_copy(update={"letters": [5, 4]})
    run = site.run(site.repo(), state="paused", works=[first, second])
    client = site.client("maintainer")

    latest = client.get(f"/runs/{run}")

    assert "A is ralph B is superpowers" in text_of(latest) and "/mab continue" in latest.text
    assert "log: The second unit" in latest.text and "log: The first unit" not in latest.text
    assert f'href="/runs/{run}/attempts/3">ralph, round 1' in latest.text
    assert "log: The first unit" in client.get(f"/runs/{run}?unit=1").text
    assert "past the retention period" in client.get(f"/runs/{run}/attempts/3").text


def test_without_a_client_secret_the_dashboard_stays_shut_and_says_why(site):
    page = TestClient(create_dashboard(Settings(client_id="id", client_secret=None), site.database)).get(
        "/runs/1"
    )
    assert page.status_code == 503 and "MAB_CLIENT_SECRET" in page.text


def test_addresses_that_name_nothing_are_not_found(site):
    run, client = site.run(site.repo()), site.client("maintainer")
    paths = ["/runs/x", "/runs/-1", "/runs/" + "9" * 19, "/runs/" + "9" * 5000, "/repos/%00", "/?before=²"]
    for path in [*paths, f"/runs/{run}?unit=2", f"/runs/{run}/attempts/3", "/setup", "/static/..%2Fapp.py"]:
        assert client.get(path).status_code == 404, path


def test_a_sign_in_that_github_refuses_gives_its_reason(site):
    client = site.client()
    approval = client.get("/login")
    site.github.app.client_secret, secret = "rotated", site.github.app.client_secret
    page = client.submit(approval, login="maintainer")
    site.github.app.client_secret = secret
    assert page.status_code == 403 and "client_secret passed are incorrect" in page.text


def test_the_arms_page_finds_the_better_arm_and_its_cost(site):
    repo, rows = site.repo(), []
    for unit in range(30):
        for arm, kinds in {"able": ["passed", "merged"], "weak": ["failed"]}.items():
            facts = (str(repo.id), str(unit), "1", "integration", f"{repo.id}-{unit}-{arm}", arm, "1")
            rows += [Outcome(*facts, kind, 1.79e9 + unit * 86_400, 0.5) for kind in kinds]
    with site.database.write() as connection:
        outcomes.append(connection, rows)

    page = site.client("maintainer").get(f"/repos/{repo.id}/arms")

    chances = dict(re.findall(r"(able|weak) (\d+)% \(", text_of(page)))
    assert int(chances["able"]) > 70 and int(chances["weak"]) < 30
    assert "30 30 30–0 30 0 $0.50" in text_of(page)
    assert page.text.count("<svg") == 3 and "Nobody has confirmed" in page.text


def test_lessons_come_with_their_evidence_and_their_effect(site):
    repo = site.repo()
    ends = [("merged", False), ("merged", False), ("failed", False), ("failed", True), ("attempting", True)]
    made = [(site.run(repo, state=state), withheld) for state, withheld in ends]
    with site.database.write() as connection:
        for issue, (run, _) in enumerate(made[:2], 41):
            facts = {
                "unit": str(issue),
                "issue": issue,
                "run": run,
                "at": 1.79e9,
                "file": "bills.py",
                "line": 6,
            }
            lessons.record(
                connection, str(repo.id), Sighting(source="verdict", title="Mind <the> rest", **facts)
            )
        forgotten = lessons.record(
            connection, str(repo.id), Sighting(source="review", title="Forget me", **facts)
        )
        lessons.update(connection, forgotten, state="forgotten")
        for run, withheld in made:
            lessons.record_use(connection, run, withheld=withheld)

    text = text_of(site.client("maintainer").get(f"/repos/{repo.id}/lessons"))

    assert text.count("Mind &lt;the&gt; rest") == 1 and "Forget me" not in text
    assert re.findall(r"Issue #(\d+)", text) == ["42", "41"] and "bills.py:6" in text
    assert "2 of 3" in text and "0 of 1" in text and "+67 points" in text and "not yet evidence" in text


def test_spend_is_shown_against_the_budget(site):
    repo = site.repo()
    run = site.run(repo)
    meter = Meter(site.database, [Cap("month", str(repo.id), 100)], str(repo.id), "attempt", run)
    meter.reserve(Usage(model="m", input_tokens=10, usd=12.5))
    client = site.client("maintainer")
    assert "$12.50 of $100.00" in text_of(client.get(f"/repos/{repo.id}/spend"))
    assert "$12.50 of $10.00" in text_of(client.get(f"/runs/{run}"))
    meter.reserve(Usage(model="unpriced", input_tokens=990))
    assert "1,000 tokens" in text_of(client.get(f"/repos/{repo.id}"))


def test_taking_deliveries_loads_none_of_the_dashboards_libraries():
    heavy = "githubkit", "numpy", "jinja2", "pydantic_ai"
    probe = "import sys, {}; print([name for name in {} if name in sys.modules])"
    for module, names in (("bot.cli.web", heavy), ("bot.web.dashboard", heavy[-1:])):
        assert (
            subprocess.check_output([sys.executable, "-c", probe.format(module, names)], text=True) == "[]\n"
        )


def test_a_diffs_lines_have_the_new_files_numbers():
    patch = b"diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -7,3 +7,3 @@\n one\n-two\n+<2>\r\n three\n@@ -40 +40 @@\n-x\n+y\n"
    [file] = patches.readable(patch, str).files
    assert [line.number for line in file.lines] == [7, None, 8, 9, None, None, 40]
    assert file.lines[2] == ("added", 8, "+&lt;2&gt;")


@pytest.mark.parametrize("lines", [["x"] * 5000, ["x" * 1000] * 1000, ["x" * 1_000_000]])
def test_a_huge_patch_is_cut_and_says_so(lines):
    shown = patches.readable(diff("big.txt", *lines), str)
    [file] = shown.files
    assert shown.cut and len(file.lines) <= patches.MAX_LINES
    assert sum(len(line.html) for line in file.lines) <= patches.MAX_BYTES


@given(st.floats(0, 1e7))
def test_a_dollar_axis_holds_its_amount_in_a_few_distinct_steps(amount):
    axis = plots.dollars(amount)
    assert plots.TOP <= axis.place(amount, plots.BOTTOM, plots.TOP) <= plots.BOTTOM
    assert 2 <= len({label for _, label in axis.ticks}) == len(axis.ticks) <= 6
