"""Branches, and commits made through the API, which GitHub signs because they name no author."""

import base64
import hashlib
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from bot.adapters.git import FILE_MODE, SUBMODULE_MODE, Mirror
from bot.adapters.github.access import Access
from bot.adapters.github.errors import BranchMoved, NotFound, Rejected
from bot.adapters.github.files import url_path
from bot.adapters.github.http import json_of
from bot.adapters.github.models import Commit
from bot.core.errors import Refused

MAX_INLINE_BYTES = 1_000_000
_NOTHING = "0" * 40
_WRITE = "contents:write"
_SWAP = """mutation($repository: ID!, $update: RefUpdate!) {
  updateRefs(input: {repositoryId: $repository, refUpdates: [$update]}) { clientMutationId }
}"""


class FileChange(NamedTuple):
    """No content deletes the path. A symlink's content is its target, a submodule's its commit id."""

    path: str
    content: bytes | None
    mode: str = FILE_MODE


def changes_between(mirror: Mirror, before: str, after: str) -> list[FileChange]:
    changes = mirror.changes(before, after)
    blobs = mirror.blobs(change.after.blob if change.after else _NOTHING for change in changes)
    result = []
    for (path, old, new), content in zip(changes, blobs, strict=True):
        if new:
            result.append(
                FileChange(path, new.blob.encode() if new.mode == SUBMODULE_MODE else content, new.mode)
            )
        elif old:
            result.append(FileChange(path, None, old.mode))
    return result


class Branches:
    def __init__(self, access: Access) -> None:
        self._access = access
        self._read = access.needing("contents:read")
        self._write = access.needing(_WRITE)

    def head(self, branch: str) -> str | None:
        try:
            return str(self._read.json(f"/git/ref/heads/{url_path(branch)}")["object"]["sha"])
        except Rejected as error:
            if isinstance(error, NotFound) or error.status == 409:  # 409: the repository is empty
                return None
            raise

    def message(self, commit: str) -> str:
        return self._commit(commit).message

    def delete(self, branch: str, expected: str) -> bool:
        """Whether the branch is gone. One that someone has moved from `expected` stays."""
        head = self.head(branch)
        if head == expected:
            self._refuse_default(branch)
            try:
                self._swap(branch, expected, _NOTHING)
            except Rejected:
                if (head := self.head(branch)) == expected:
                    raise
        return head in (None, expected)

    def commit(
        self,
        branch: str,
        parent: str | None,
        changes: Sequence[FileChange],
        message: str,
        *,
        replaces: str | None = None,
        tree: str | None = None,
    ) -> str:
        """Put one Verified commit on top of `parent` at the head of `branch`, in three writes, and return it.

        The branch must be absent, at `parent`, at `replaces` (a commit of ours to discard), or hold
        this very change already; otherwise BranchMoved. `tree` is the tree id that must result.
        """
        self._refuse_default(branch)
        parents = [parent] if parent else []
        head = self.head(branch)
        current = self._commit(head) if head and head != parent else None
        sibling = current if current and [p["sha"] for p in current.parents] == parents else None
        if sibling and sibling.tree == tree:
            return sibling.sha
        made = self._tree(parent, changes)
        if tree and made != tree:
            raise Refused(f"GitHub built tree {made} from the change, but tree {tree} was tested")
        if sibling and sibling.tree == made:
            return sibling.sha
        if head not in (None, parent, replaces):
            raise BranchMoved(f"someone else has pushed to {branch}")
        commit = self._write.write(
            Commit, "POST", "/git/commits", message=message, tree=made, parents=parents
        )
        try:
            self._move(branch, head, commit.sha, force=head != parent)
        except Rejected as error:
            if self.head(branch) != head:
                raise BranchMoved(f"someone else has pushed to {branch}") from error
            raise
        return commit.sha

    def _refuse_default(self, branch: str) -> None:
        if branch == self._access.info.default_branch:
            raise Refused(f"{branch} is the default branch, which the App never changes")

    def _commit(self, sha: str) -> Commit:
        return self._read.get(Commit, f"/git/commits/{sha}")

    def _move(self, branch: str, old: str | None, new: str, *, force: bool) -> None:
        ref = f"refs/heads/{branch}"
        if old is None:
            self._write.send("POST", "/git/refs", json={"ref": ref, "sha": new})
        elif not force:
            self._write.send("PATCH", f"/git/{url_path(ref)}", json={"sha": new, "force": False})
        else:
            self._swap(branch, old, new)

    def _swap(self, branch: str, old: str, new: str) -> None:
        """REST can only force and delete blindly; this fails if anyone has pushed since we looked."""
        update = {"name": f"refs/heads/{branch}", "beforeOid": old, "afterOid": new, "force": True}
        self._access.graphql(_WRITE, _SWAP, repository=self._access.info.node_id, update=update)

    def _tree(self, parent: str | None, changes: Sequence[FileChange]) -> str:
        base = {"base_tree": self._commit(parent).tree} if parent else {}
        if base and not changes:
            return base["base_tree"]
        # Deletions go first, for a file that becomes a folder.
        entries = [self._entry(c) for c in sorted(changes, key=lambda change: change.content is not None)]
        try:
            return str(json_of(self._write.send("POST", "/git/trees", json={"tree": entries, **base}))["sha"])
        except Rejected as error:
            workflows = [c.path for c in changes if c.path.startswith(".github/workflows/")]
            if workflows and error.status in (403, 404):  # GitHub's own message does not say why
                cause = (
                    f"changing {', '.join(workflows)} takes the `workflows` permission, which the App lacks"
                )
                raise Rejected(f"{error}: {cause}", error.status) from error
            raise

    def _entry(self, change: FileChange) -> dict[str, Any]:
        path, content, mode = change
        if path != path.encode(errors="replace").decode():
            raise Refused(f"GitHub's API cannot carry the file name {path!a}, which is not UTF-8")
        entry = {"path": path, "mode": mode, "type": "commit" if mode == SUBMODULE_MODE else "blob"}
        if content is None:
            return {**entry, "sha": None}
        if mode == SUBMODULE_MODE:
            return {**entry, "sha": content.decode()}
        if 0 < len(content) <= MAX_INLINE_BYTES and b"\0" not in content:
            with suppress(UnicodeDecodeError):
                return {**entry, "content": content.decode()}
        return {**entry, "sha": self._blob(content)}

    def _blob(self, content: bytes) -> str:
        """Looks first, so that a commit that a rate limit cut short goes on where it stopped."""
        sha = hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()
        try:
            self._read.send("GET", f"/git/blobs/{sha}")
        except NotFound:
            body = {"content": base64.b64encode(content).decode(), "encoding": "base64"}
            self._write.send("POST", "/git/blobs", json=body)
        return sha
