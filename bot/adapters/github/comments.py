"""Comments on issues and pull requests. A `marker` is a short key of the caller's, such as `status:42`."""

from contextlib import suppress
from typing import Literal

from bot.adapters.github.access import Access
from bot.adapters.github.errors import NotFound
from bot.adapters.github.issues import DISCUSS
from bot.adapters.github.markers import is_ours, marked
from bot.adapters.github.models import Comment

Subject = Literal["issue", "comment", "review_comment"]
_SUBJECTS = {"issue": "issues", "comment": "issues/comments", "review_comment": "pulls/comments"}


class Comments:
    def __init__(self, access: Access) -> None:
        self._access = access
        self._api = access.needing(DISCUSS)

    def on(self, number: int) -> list[Comment]:
        """Oldest first."""
        return list(self._api.pages(Comment, f"/issues/{number}/comments"))

    def find(self, number: int, marker: str) -> Comment | None:
        bot = self._access.identity().bot_login
        return next((comment for comment in self.on(number) if is_ours(comment, marker, bot)), None)

    def post_once(self, number: int, marker: str, body: str) -> Comment:
        return self.find(number, marker) or self._post(number, marked(marker, body))

    def upsert(self, number: int, marker: str, body: str, known_id: int | None = None) -> Comment:
        """Edit our comment, or post it if there is none. The same text again costs no write."""
        text = marked(marker, body)
        with suppress(NotFound):
            if comment := self._known(known_id) or self.find(number, marker):
                if comment.body.strip() == text.strip():
                    return comment
                return self._api.write(Comment, "PATCH", f"/issues/comments/{comment.id}", body=text)
        return self._post(number, text)

    def react(self, subject: Subject, subject_id: int) -> None:
        """`subject_id` is an issue's number or a comment's id. What was deleted meanwhile is skipped."""
        path = f"/{_SUBJECTS[subject]}/{subject_id}/reactions"
        with suppress(NotFound):
            self._api.send("POST", path, json={"content": "eyes"})

    def _known(self, comment_id: int | None) -> Comment | None:
        try:
            return self._api.get(Comment, f"/issues/comments/{comment_id}") if comment_id else None
        except NotFound:
            return None

    def _post(self, number: int, text: str) -> Comment:
        return self._api.write(Comment, "POST", f"/issues/{number}/comments", body=text)
