import pytest

from bot.adapters.github import GitHubApp
from bot.demo.github import GitHubStandIn
from tests.support.openapi import check_traffic


@pytest.fixture
def github(tmp_path):
    with GitHubStandIn(tmp_path / "github") as github:
        yield github
        github.hooks.wait()
    check_traffic(github)


@pytest.fixture
def hosted(github):
    """A repository as people on GitHub see it."""
    files = {"app.py": "print('hello')\n", "docs/guide.md": "# Guide\n"}
    return github.create_repo("acme/widgets", files, default_branch="trunk", private=True)


@pytest.fixture
def app(github):
    app = GitHubApp(github.app.id, github.app.private_key, github.url)
    yield app
    app.close()


@pytest.fixture
def repo(app, hosted):
    """The same repository as the App sees it."""
    return app.repo(hosted.installation_id, hosted.id)


@pytest.fixture
def issue(hosted):
    return hosted.open_issue("Totals are wrong", "They are off by one.")


@pytest.fixture
def pull(github, hosted):
    hosted.commit({"app.py": "print('fixed')\n"}, branch="mab/1", by=github.app.bot)
    return hosted.open_pull("mab/1", "Fix the totals", by=github.app.bot)
