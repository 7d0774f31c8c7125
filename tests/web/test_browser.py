"""Set-up and the dashboard in headless Chromium."""

import re
import subprocess
import sys
from contextlib import contextmanager

import pytest

from bot.adapters.store import runs
from bot.demo import story
from bot.demo.service import own_environment
from tests.support.repos import mab
from tests.web.newcomer import newcomer
from tests.web.site import chromium, diff

pytestmark = pytest.mark.extended
PHONE = {"viewport": {"width": 360, "height": 740}, "color_scheme": "dark"}
HOSTILE = (
    "</title></pre></td></details>\"'><script>window.ran = 1</script><img src=/planted onerror='window.ran = 1'>"
    f"<a href=javascript:window.ran=1>x</a><style>main {{ display: none }}</style> {{{{ 7 * 7 }}}} {'W' * 400}"
)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@contextmanager
def tab(browser, **options):
    """A page that breaks no rule of its policy, throws nothing and asks for nothing outside this machine."""
    with browser.new_context(**options) as context:
        page, problems = context.new_page(), []
        page.set_default_timeout(90_000)
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
        page.on("request", lambda sent: sent.url.startswith("http://127.0.0.1:") or problems.append(sent.url))
        yield page
        assert not problems


def sign_in(page):
    page.get_by_role("link", name="Sign in with GitHub").click()
    page.get_by_role("button", name="maintainer").click()
    page.get_by_role("button", name="Sign out").wait_for()


def test_a_laptop_goes_from_no_credentials_to_a_pull_request_without_a_restart(browser, tmp_path):
    with newcomer(tmp_path) as new, tab(browser) as page:
        page.goto(new.links()[0])
        for name, value in (new.typed | {"key": "a-wrong-key"}).items():
            page.fill(f"[name={name}]", value)
        page.get_by_role("button", name="Test the key").click()
        assert "Invalid API key" in page.get_by_role("alert").inner_text()
        page.get_by_label("API key").fill(new.model.key)
        for button in ("Test the key", "Continue on GitHub", "Create GitHub App", "Install"):
            page.get_by_role("button", name=button).click()
        page.get_by_role("heading", name="The App is installed").wait_for()
        sign_in(page)

        new.github.wait_for(lambda: "mab-run" in new.repo.labels)
        issue = new.repo.open_issue(story.TITLE, story.BODY)
        issue.label("mab-run")
        new.github.wait_for(lambda: "mab:in-review" in issue.labels, 150)

        assert new.repo.read("bills.py", new.repo.pulls[0].head) == story.RIGHT
        assert {each.status_code for each in new.github.hooks.deliveries} == {0}, "none was received"
        page.reload()
        page.get_by_role("link", name=story.TITLE).click()
        assert "superpowers" in page.locator(".winner h3").inner_text()
        left, right = (each.bounding_box() for each in page.locator(".patch").all())
        assert left["y"] == right["y"] and left["x"] + left["width"] < right["x"]
        page.get_by_role("link", name="Transcript").first.click()
        assert "bills.py" in page.locator(".transcript pre").inner_text()

        examined = mab("doctor", env={"MAB_DATA_DIR": str(tmp_path / "data")})
        assert examined.returncode == 0 and "fetched from GitHub's log" in examined.stdout, examined.stdout


@pytest.mark.parametrize(
    "options", [{}, PHONE, {"bypass_csp": True}], ids=["desk", "phone", "escaping alone"]
)
def test_hostile_titles_diffs_and_logs_stay_text_and_keep_to_the_screen(browser, site, options):
    repo = site.repo()
    run = site.run(repo, HOSTILE, diff("<img src=x onerror=window.ran=1>", HOSTILE))
    with tab(browser, **options) as page:
        page.goto(f"{site.url}/runs/{run}")
        sign_in(page)
        assert page.locator("h1").inner_text() == HOSTILE
        assert page.locator(".diff td").first.inner_text() == f"+{HOSTILE}"
        assert page.locator("#gate-2-failed-1 pre").text_content() == f"log: {HOSTILE}"
        for path in ("/", f"/repos/{repo.id}/spend", f"/runs/{run}", f"/runs/{run}/attempts/2"):
            page.goto(site.url + path)
            page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
            assert page.evaluate("window.ran") is None
            assert page.locator("main :is(script, img, style, [href^=javascript])").count() == 0
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path
        background = page.evaluate("getComputedStyle(document.body).backgroundColor")
        assert (int(re.findall(r"\d+", background)[0]) < 60) == (options is PHONE)


def test_a_runs_page_follows_it_and_leaves_a_log_unfolded(browser, site):
    run_id = site.run(site.repo(), state="judging")
    with tab(browser) as page:
        page.goto(f"{site.url}/runs/{run_id}")
        sign_in(page)
        page.locator("#gate-2-failed-1 summary").click()
        with site.database.write() as connection:
            run = runs.get(connection, run_id)
            run.state, run.work.picked_by = "merged", "somebody"
            runs.save(connection, run, moved=True)
            runs.add_event(connection, run_id, HOSTILE)
        page.get_by_text("somebody picked the winner").wait_for()
        assert page.locator(".timeline span").last.inner_text() == HOSTILE
        assert page.locator("#gate-2-failed-1 pre").is_visible()
        assert page.evaluate("[document.body.dataset.refresh, window.ran]") == ["0", None]


def test_the_demo_prints_a_dashboard_address_that_works(browser):
    command = [sys.executable, "-m", "bot", "demo", "--keep"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=own_environment({})) as demo:
        try:
            line = next(each for each in demo.stdout if each.startswith("The dashboard"))
            with tab(browser) as page:
                page.goto(re.search(r"http\S+", line)[0])
                sign_in(page)
                assert page.locator("h1").inner_text() == story.TITLE
                page.get_by_role("link", name="Arms").click()
                assert page.get_by_role("img", name="Posterior", exact=True).locator("polyline").count() == 2
        finally:
            demo.terminate()
