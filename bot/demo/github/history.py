"""A repository's git objects."""

from collections.abc import Sequence
from typing import NamedTuple

from bot.adapters.git import Mirror
from bot.demo.github.world import Account

ZERO = "0" * 40


class GitCommit(NamedTuple):
    sha: str
    tree: str
    parents: list[str]
    author: str
    email: str
    time: int
    message: str


class History(Mirror):
    def text(self, *args: str, stdin: bytes = b"", ok: Sequence[int] = (0,)) -> str:
        return self.git(*args, stdin=stdin, ok=ok).decode(errors="replace").strip()

    def lookup(self, name: str, kind: str) -> str | None:
        query = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{{kind}}}")
        return self.text(*query, ok=(0, 1)) or None

    def log(self, *revisions: str) -> list[GitCommit]:
        """Newest first."""
        rows = self.text("log", "-z", "--format=%H%n%T%n%P%n%an%n%ae%n%at%n%B", *revisions).split("\0")[:-1]
        fields = (row.split("\n", 6) for row in rows)
        return [GitCommit(s, t, p.split(), a, e, int(w), m.rstrip("\n")) for s, t, p, a, e, w, m in fields]

    def write(self, tree: str, parents: Sequence[str], message: str, by: Account, when: float) -> str:
        identity = {
            "NAME": by.login,
            "EMAIL": f"{by.login}@users.noreply.example.test",
            "DATE": f"{int(when)} +0000",
        }
        env = {f"GIT_{role}_{k}": v for role in ("AUTHOR", "COMMITTER") for k, v in identity.items()}
        links = [part for parent in parents for part in ("-p", parent)]
        return self._line("commit-tree", *links, tree, stdin=message.encode(), env=env)

    def merge_base(self, first: str, second: str) -> str:
        return self.text("merge-base", first, second, ok=(0, 1))

    def merged_tree(self, base: str, head: str) -> str | None:
        """None on a conflict."""
        tree, *conflicts = self.text("merge-tree", "--write-tree", base, head, ok=(0, 1)).splitlines()
        return None if conflicts else tree
