from collections import defaultdict

from bot.adapters.github.access import Access
from bot.adapters.github.errors import BranchMoved, Rejected
from bot.adapters.github.http import json_of
from bot.adapters.github.markers import MAX_TITLE, is_ours, marked
from bot.adapters.github.models import Pull, PullFile, Review, ReviewComment, Thread

# Opening a pull request reads its branches; merging it or marking it ready counts as writing to them.
_PROPOSE = "contents:read pull_requests:write"
_LAND = "contents:write pull_requests:write"
_READY = """mutation($id: ID!) {
  markPullRequestReadyForReview(input: {pullRequestId: $id}) { pullRequest { isDraft } }
}"""
_THREADS = """query($id: ID!, $after: String) {
  node(id: $id) { ... on PullRequest { reviewThreads(first: 100, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes { isResolved comments(first: 1) { nodes { fullDatabaseId } } }
  } } }
}"""


class Pulls:
    def __init__(self, access: Access) -> None:
        self._access = access
        self._api = access.needing(_PROPOSE)

    def get(self, number: int) -> Pull:
        return self._api.get(Pull, f"/pulls/{number}")

    def find(self, branch: str) -> Pull | None:
        """The open pull request from this branch of the repository itself, or else the latest."""
        head = f"{self._access.info.owner.login}:{branch}"
        pulls = [p for p in self._api.pages(Pull, "/pulls", head=head, state="all") if not p.from_fork]
        return max(pulls, key=lambda pull: (pull.state == "open", pull.number), default=None)

    def open_once(self, branch: str, base: str, title: str, body: str, *, draft: bool = False) -> Pull:
        """The branch's one pull request, even if it was closed since. No draft where drafts are refused."""
        if pull := self.find(branch):
            return pull
        try:
            return self._api.write(
                Pull,
                "POST",
                "/pulls",
                head=branch,
                base=base,
                title=title[:MAX_TITLE],
                body=body,
                draft=draft,
            )
        except Rejected as error:
            if draft and error.status == 422 and "draft pull requests" in str(error).lower():
                return self.open_once(branch, base, title, body)
            if "already exists" in str(error) and (pull := self.find(branch)):
                return pull
            raise

    def update(self, number: int, title: str, body: str) -> Pull:
        return self._api.write(Pull, "PATCH", f"/pulls/{number}", title=title[:MAX_TITLE], body=body)

    def mark_ready(self, number: int) -> None:
        pull = self.get(number)
        if pull.draft:
            self._access.graphql(_LAND, _READY, id=pull.node_id)

    def merge(self, number: int, expected_head: str) -> str:
        """The merge commit. Raises BranchMoved for another head, and Rejected if a rule forbids merging."""
        pull = self.get(number)
        if pull.merged and pull.merge_commit_sha:
            return pull.merge_commit_sha
        api = self._access.needing(_LAND)
        settings = api.json("")  # only a token that may write is told which methods are allowed
        switches = {"squash": "squash_merge", "merge": "merge_commit", "rebase": "rebase_merge"}
        method = next((m for m, name in switches.items() if settings.get(f"allow_{name}", True)), "squash")
        body = {"sha": expected_head, "merge_method": method}
        try:
            reply = api.send("PUT", f"/pulls/{number}/merge", json=body)
        except Rejected as error:
            if error.status == 409:
                raise BranchMoved(str(error)) from error
            raise
        return str(json_of(reply)["sha"])

    def files(self, number: int) -> list[PullFile]:
        """GitHub lists 3,000 at most."""
        return list(self._api.pages(PullFile, f"/pulls/{number}/files"))

    def of_commit(self, commit: str) -> list[Pull]:
        return list(self._api.pages(Pull, f"/commits/{commit}/pulls"))

    def reviews(self, number: int) -> list[Review]:
        """Oldest first. `state` is in capitals here, unlike in webhooks."""
        return list(self._api.pages(Review, f"/pulls/{number}/reviews"))

    def review_comments(self, number: int) -> list[ReviewComment]:
        return list(self._api.pages(ReviewComment, f"/pulls/{number}/comments"))

    def threads(self, number: int) -> list[Thread]:
        grouped = defaultdict(list)
        for comment in self.review_comments(number):
            grouped[comment.in_reply_to_id or comment.id].append(comment)
        resolved = self._resolved(self.get(number).node_id) if grouped else set()
        return [Thread(resolved=thread[0].id in resolved, comments=thread) for thread in grouped.values()]

    def reply_once(self, number: int, comment_id: int, marker: str, body: str) -> ReviewComment:
        """Answer in the thread that holds this comment."""
        bot = self._access.identity().bot_login
        comments = self.review_comments(number)
        # GitHub takes replies only to a thread's first comment.
        first = next((c.in_reply_to_id for c in comments if c.id == comment_id), None) or comment_id
        for comment in comments:
            if comment.in_reply_to_id == first and is_ours(comment, marker, bot):
                return comment
        path = f"/pulls/{number}/comments/{first}/replies"
        return self._api.write(ReviewComment, "POST", path, body=marked(marker, body))

    def _resolved(self, node_id: str) -> set[int]:
        """The first comment of each resolved thread, which only GraphQL knows."""
        resolved: set[int] = set()
        after = None
        while True:
            page = self._access.graphql(_PROPOSE, _THREADS, id=node_id, after=after)["node"]["reviewThreads"]
            for thread in page["nodes"]:
                if thread["isResolved"]:
                    resolved.update(int(first["fullDatabaseId"]) for first in thread["comments"]["nodes"])
            if not page["pageInfo"]["hasNextPage"]:
                return resolved
            after = page["pageInfo"]["endCursor"]
