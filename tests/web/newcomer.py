"""`mab serve` on a machine that has no credentials yet."""

import re
from contextlib import contextmanager

from bot.demo import story
from bot.demo.github import GitHubStandIn
from bot.demo.model import ScriptedModel
from bot.demo.service import Service
from tests.support.app import AUTO, CONFIG


class Newcomer:
    def __init__(self, folder, github, model, settings):
        self.github, self.model, self.stored = github, model, folder / "data/secrets.json"
        own = {"MAB_DATA_DIR": str(folder / "data"), "MAB_GITHUB_URL": github.url, "MAB_DRAIN_SECONDS": "0"}
        files = story.FILES | {".github/mab.yml": CONFIG + AUTO}
        self.repo = github.create_repo("acme/bills", files, installed=False)
        self.typed = {
            "model": story.MODEL,
            "key": model.key,
            "base_url": model.url,
            "organisation": "acme",
        }
        self.service = Service("serve", own | settings, folder / "serve.log")

    def links(self):
        self.service.wait_until_ready()
        return re.findall(r"http\S+/setup\?\S+", self.service.log.read_text())


@contextmanager
def newcomer(folder, **settings):
    with GitHubStandIn(folder / "github") as github, ScriptedModel(story.script) as model:
        fresh = Newcomer(folder, github, model, settings)
        try:
            yield fresh
        finally:
            fresh.service.stop()
        assert "Traceback" not in fresh.service.log.read_text()
