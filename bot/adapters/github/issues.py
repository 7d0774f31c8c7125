from contextlib import suppress
from urllib.parse import quote

from bot.adapters.github.access import Access
from bot.adapters.github.errors import NotFound, Rejected
from bot.adapters.github.markers import MAX_TITLE, is_ours, marked
from bot.adapters.github.models import Image, Issue, Label
from bot.adapters.github.screenshots import screenshots

# A number may be an issue's or a pull request's, and each kind has its own permission.
DISCUSS = "issues:write pull_requests:write"


class Issues:
    def __init__(self, access: Access) -> None:
        self._access = access
        self._api = access.needing(DISCUSS)

    def get(self, number: int) -> Issue:
        """Raises Transferred, Gone if deleted, or NotFound if it went where the App cannot see."""
        return self._api.get(Issue, f"/issues/{number}")

    def screenshots(self, number: int, text: str) -> list[Image]:
        """The thread's attached images that `text` refers to, so that later additions stay out."""
        return screenshots(self._api, self._access.connection, number, text)

    def create_once(self, marker: str, title: str, body: str) -> Issue:
        bot = self._access.identity().bot_login
        for issue in self._api.pages(Issue, "/issues", creator=bot, state="all"):
            if is_ours(issue, marker, bot):
                return issue
        return self._api.write(Issue, "POST", "/issues", title=title[:MAX_TITLE], body=marked(marker, body))


class Labels:
    def __init__(self, access: Access) -> None:
        self._api = access.needing(DISCUSS)

    def ensure(self, name: str, color: str, description: str) -> None:
        """Create the label unless the repository has it. `color` is six hex digits."""
        try:
            self._api.get(Label, f"/labels/{quote(name, safe='')}")
        except NotFound:
            try:
                self._api.write(Label, "POST", "/labels", name=name, color=color, description=description)
            except Rejected as error:
                if "already_exists" not in str(error):
                    raise

    def add(self, number: int, *names: str) -> None:
        self._api.send("POST", f"/issues/{number}/labels", json={"labels": names})

    def remove(self, number: int, name: str) -> None:
        with suppress(NotFound):
            self._api.send("DELETE", f"/issues/{number}/labels/{quote(name, safe='')}")
