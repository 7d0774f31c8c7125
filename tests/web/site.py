"""A real `mab web` over a database that the tests fill, and a browser's way through GitHub's pages."""

import itertools
import os
import shutil
from contextlib import contextmanager
from datetime import UTC, datetime
from html.parser import HTMLParser

import httpx

from bot.adapters.store import repositories, runs
from bot.core.config import Config
from bot.core.design import Design
from bot.core.gates import GateResult, Report, Tally
from bot.core.prd import Unit
from bot.core.run import Attempt, Request, Rules, Run, Work
from bot.core.spend import Usage
from bot.core.verdict import Verdict
from tests.support.app import running_app

OPERATORS_SECRET = "a-secret-of-no-known-shape"
_numbers = itertools.count(1)


class Form(HTMLParser):
    """The one form of a page, with its hidden fields."""

    def __init__(self, page):
        super().__init__()
        self.page, self.fields = page, {}
        self.feed(page.text)

    def handle_starttag(self, tag, attributes):
        named = dict(attributes)
        if tag == "form":
            self.action = self.page.url.join(named["action"])
        if named.get("type") == "hidden":
            self.fields[named["name"]] = named["value"]


class Client(httpx.Client):
    def __init__(self, url):
        super().__init__(base_url=url, follow_redirects=True, trust_env=False, verify=False, timeout=60)

    def submit(self, page, **typed):
        form = Form(page)
        return self.post(form.action, data=form.fields | typed)

    def sign_in(self, login, wanted="/"):
        return self.submit(self.get("/login", params={"next": wanted}), login=login)


def diff(path, *added):
    head = f"diff --git a/{path} b/{path}\nnew file mode 100644\n--- /dev/null\n+++ b/{path}\n"
    return (f"{head}@@ -0,0 +1,{len(added)} @@\n" + "".join(f"+{line}\n" for line in added)).encode()


def a_run(text, **fields):
    """A judged race, with `text` wherever a person, a repository or a model has a say."""

    def attempt(number, arm, passed):
        result = GateResult(name=text, kind="acceptance", passed=passed, detail=text, log=f"log: {text}")
        report = Report(results=[result], acceptance=Tally(passed=passed, total=1), weak=[text])
        usage = Usage(model="", usd=1.23)
        return Attempt(
            id=number, arm=arm, version="1", round=1, ending="done", reason=text, usage=usage, report=report
        )

    work = Work(
        unit=Unit(title=text, type="integration", tasks=[]),
        anchor="a" * 40,
        attempts=[attempt(1, "superpowers", True), attempt(2, "ralph", False)],
        verdict=Verdict(result="winner", winner=1, basis="review", confidence="high", reasoning=text),
        winner=1,
    )
    usual = {
        "key": "abc123",
        "repo": "",
        "started": datetime.now(UTC),
        "issue": next(_numbers),
        "state": "merged",
        "request": Request(title=text, asked_by="maintainer"),
        "rules": Rules(
            branch="main", commit="a" * 40, config=Config(), setup=[], gate=[], arms=[], model=None
        ),
        "design": Design(title=text, summary=text),
        "works": [work],
    }
    return Run(**usual | fields)


class Site:
    def __init__(self, app):
        self.github, self.database, self.service, self.url = (
            app.github,
            app.database,
            app.service,
            app.service.url,
        )
        self.app = app
        self._clients = []

    def repo(self, private=True, **roles):
        """`roles` gives each login its role."""
        repo = self.github.create_repo(f"acme/repo{next(_numbers)}", {}, private=private)
        for login, role in roles.items():
            repo.person(login, role)
        known = repositories.Repository(str(repo.id), repo.full_name, repo.installation_id, private)
        with self.database.write() as connection:
            repositories.remember(connection, known)
        return repo

    def run(self, repo, text="Mend the split", patch=None, **fields):
        with self.database.write() as connection:
            run_id = runs.create(connection, a_run(text, repo=str(repo.id), private=repo.private, **fields))
            runs.add_event(connection, run_id, text)
            runs.add_event(connection, run_id, "maintainer grants $7.77 more")
            for attempt in (1, 2):
                runs.put_artifact(connection, run_id, f"patch/{attempt}", patch or diff("bills.py", text))
                runs.put_artifact(
                    connection, run_id, f"transcript/{attempt}", f"the agent said {text}".encode()
                )
        return run_id

    def client(self, login=None):
        self._clients.append(client := Client(self.url))
        if login:
            self.github.person(login)
            client.sign_in(login).raise_for_status()
        return client

    def close(self):
        for client in self._clients:
            client.close()


@contextmanager
def running_site(folder):
    with running_app(folder, "web", MAB_PUBLIC_URL="", DEPLOY_TOKEN=OPERATORS_SECRET) as app:
        site = Site(app)
        yield site
        site.close()
        assert "Traceback" not in app.service.log.read_text()


@contextmanager
def chromium():
    """The system's own, since Playwright's download of one needs the internet."""
    from playwright.sync_api import sync_playwright

    program = os.environ.get("MAB_TEST_CHROMIUM") or shutil.which("chromium")
    assert program, "install Chromium, or set MAB_TEST_CHROMIUM"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-quic"])
        yield browser
        browser.close()
