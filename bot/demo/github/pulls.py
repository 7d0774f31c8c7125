from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from bot.demo.github import pull_shapes
from bot.demo.github.history import GitCommit
from bot.demo.github.issues import Issue, Post
from bot.demo.github.world import Account, ApiError, check_body, found, locked

if TYPE_CHECKING:
    from bot.demo.github.repository import Repository

_CLOSES = re.compile(r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#(\d+)", re.IGNORECASE)


class Review(Post):
    def __init__(self, pull: Pull, state: str, body: str, by: Account) -> None:
        super().__init__(pull.repo, body, by)
        self.pull, self.state, self.commit = pull, state.upper(), pull.head_sha


class ReviewComment(Post):
    """Set `resolved` on a thread's first comment to resolve the thread."""

    def __init__(
        self, review: Review, path: str, line: int, body: str, by: Account, first: int | None
    ) -> None:
        check_body("PullRequestReviewComment", body)
        super().__init__(review.repo, body, by)
        self.review, self.path, self.line, self.in_reply_to = review, path, line, first
        self.hunk = review.pull.patch(path)
        self.resolved = False


class Pull(Issue):
    is_pull = True
    head_sha: str

    def __init__(
        self,
        repo: Repository,
        title: str,
        body: str | None,
        by: Account,
        source: Repository,
        head: str,
        base: str,
        draft: bool,
    ) -> None:
        super().__init__(repo, title, body, by)
        self.source, self.head, self.base, self.draft = source, head, base, draft
        self.merge_commit: str | None = None
        self.rebased: list[str] = []
        self.merged_by: Account | None = None
        self.reviews: list[Review] = []
        self.review_comments: list[ReviewComment] = []
        self._take_head()

    @property
    def merged(self) -> bool:
        return self.merge_commit is not None

    def _take_head(self) -> None:
        git = self.repo.git
        self.head_sha, self.base_sha = self.source.branches[self.head], self.repo.branches[self.base]
        git.git(
            "fetch",
            "--quiet",
            str(self.source.git.path),
            f"+refs/heads/{self.head}:refs/pull/{self.number}/head",
        )
        self.fork_point = git.merge_base(self.base_sha, self.head_sha)
        self.commits: list[GitCommit] = git.log(f"{self.base_sha}..{self.head_sha}")
        rows = git.diff(self.fork_point or self.base_sha, self.head_sha, "--numstat", "--no-renames", "-z")
        counts = (row.split("\t", 2) for row in rows.decode(errors="replace").split("\0")[:-1])
        self.changed = {path: (int(a.replace("-", "0")), int(d.replace("-", "0"))) for a, d, path in counts}

    def follow(self, by: Account) -> None:
        """The head branch has moved, or is gone."""
        before = self.head_sha
        if self.head not in self.source.branches:
            self.close(by=by)
        else:
            self._take_head()
            self.emit("synchronize", by, before=before, after=self.head_sha)

    def emit(self, action: str, by: Account | None, **fields: Any) -> None:
        self._emit("pull_request", action, by, number=self.number, **fields)

    def _emit(self, event: str, action: str, by: Account | None, **fields: Any) -> None:
        self.updated_at = self.world.now()
        self.repo.emit(event, action, by, pull_request=pull_shapes.pull(self), **fields)

    def diff(self, *paths: str) -> str:
        compare = ("diff", "--no-renames", self.fork_point, self.head_sha, "--", *paths)
        return self.repo.git.git(*compare).decode(errors="replace")

    def patch(self, path: str) -> str:
        _, start, rest = self.diff(f":(literal){path}").partition("\n@@")
        return (start + rest).strip("\n")

    @locked
    def mark_ready(self, *, by: Account | None = None) -> None:
        self.draft = False
        self.emit("ready_for_review", by)

    @locked
    def review(
        self,
        state: str,
        body: str = "",
        *,
        by: Account | None = None,
        comments: Sequence[tuple[str, int, str]] = (),
        in_reply_to: int | None = None,
    ) -> Review:
        """`state` is approved, changes_requested or commented."""
        by = by or self.world.maintainer
        review = Review(self, state, body, by)
        added = [ReviewComment(review, path, line, text, by, in_reply_to) for path, line, text in comments]
        self.reviews.append(review)
        self.review_comments += added
        shape = pull_shapes.review(review) | {"state": state.lower(), "body": body or None}
        self._emit("pull_request_review", "submitted", by, review=shape)
        for comment in added:
            self._emit(
                "pull_request_review_comment", "created", by, comment=pull_shapes.review_comment(comment)
            )
        return review

    @locked
    def review_comment(self, path: str, line: int, body: str, *, by: Account | None = None) -> ReviewComment:
        self.review("commented", by=by, comments=[(path, line, body)])
        return self.review_comments[-1]

    @locked
    def reply(self, first: ReviewComment, body: str, *, by: Account | None = None) -> ReviewComment:
        if first.in_reply_to:
            raise ApiError(422, "Replies to replies are not supported")
        self.review("commented", by=by, comments=[(first.path, first.line, body)], in_reply_to=first.id)
        return self.review_comments[-1]

    def merged_tree(self) -> str | None:
        return self.repo.git.merged_tree(self.repo.branches[self.base], self.head_sha)

    def _check_rules(self) -> None:
        latest = {r.user: r.state for r in self.reviews if r.state != "COMMENTED"}
        approvals = sum(s == "APPROVED" and self.repo.has_role(u, "write") for u, s in latest.items())
        for rule in self.repo.rules_for(self.base):
            if approvals < rule.reviews:
                message = (
                    f"At least {rule.reviews} approving review is required by reviewers with write access."
                )
                raise ApiError(405, message)
            if rule.signatures and any(commit.sha not in self.source.verified for commit in self.commits):
                raise ApiError(405, "Commits must have verified signatures.")

    @locked
    def merge(self, method: str = "squash", *, by: Account | None = None) -> str:
        repo, by = self.repo, by or self.world.maintainer
        if method not in repo.merge_methods:
            raise ApiError(405, f"{method.title()} merges are not allowed on this repository.")
        if self.draft:
            raise ApiError(405, "Pull Request is still a draft")
        tree = self.merged_tree()
        if self.state != "open" or tree is None:
            raise ApiError(405, "Pull Request is not mergeable")
        self._check_rules()
        parents = [repo.branches[self.base]]
        messages = "\n\n".join(f"* {commit.message}" for commit in reversed(self.commits))
        message = f"{self.title} (#{self.number})\n\n{messages}"
        if method == "merge":
            parents.append(self.head_sha)
            source = f"{self.source.owner.login}/{self.head}"
            message = f"Merge pull request #{self.number} from {source}\n\n{self.title}"
        commit = self._rebase(by) if method == "rebase" else repo.sign(tree, parents, message, by)
        repo.move(self.base, commit, by)
        self.merge_commit, self.merged_by = commit, by
        self.close(by=by)
        closed = _CLOSES.findall(f"{self.body}\n{messages}") if self.base == repo.default_branch else []
        for issue in repo.issues:
            if str(issue.number) in closed:
                issue.close(by=by)
        return commit

    def _rebase(self, by: Account) -> str:
        git, tip = self.repo.git, self.repo.branches[self.base]
        for each in reversed(self.commits):
            copy = git.apply(tip, git.diff(each.parents[0], each.sha), "--3way")
            tip = self.repo.sign(git.tree(copy), [tip], each.message, by)
            self.rebased.append(tip)
        return tip

    @locked
    def revert(self, *, by: Account | None = None) -> Pull:
        """Press Revert, and merge the pull request that it opens."""
        repo, by = self.repo, by or self.world.maintainer
        merged, tip = repo.git.log("-1", found(self.merge_commit))[0], repo.branches[self.base]
        undone = repo.git.apply(tip, repo.git.diff(merged.sha, merged.parents[0]), "--3way")
        branch, subject = f"revert-{self.number}-{self.head}", merged.message.partition("\n")[0]
        message = f'Revert "{subject}"\n\nThis reverts commit {merged.sha}.'
        repo.move(branch, repo.sign(repo.git.tree(undone), [tip], message, by), by)
        body = f"Reverts {repo.full_name}#{self.number}"
        pull = repo.open_pull(branch, f'Revert "{self.title}"', body, by=by, base=self.base)
        pull.merge(by=by)
        return pull
