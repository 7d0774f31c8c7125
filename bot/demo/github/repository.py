from __future__ import annotations

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from bot.demo.github import git_shapes, shapes
from bot.demo.github.checks import CheckRun
from bot.demo.github.history import ZERO, History
from bot.demo.github.issues import Issue
from bot.demo.github.pulls import Pull
from bot.demo.github.world import ROLES, Account, ApiError, Grant, Json, World, check_body, invalid, locked

Files = Mapping[str, str | bytes | None]


class Rule(NamedTuple):
    pattern: str
    signatures: bool
    reviews: int


class Repository:
    def __init__(self, world: World, owner: Account, name: str, default_branch: str, private: bool) -> None:
        self.world, self.owner, self.name = world, owner, name
        self.default_branch, self.private = default_branch, private
        self.id = next(world.ids)
        self.created_at = world.now()
        self.former_names: list[str] = []
        self.installation_id: int | None = None
        self.parent: Repository | None = None
        self.archived = False
        self.drafts_allowed = True
        self.merge_methods = {"squash", "merge", "rebase"}
        self.roles = {world.maintainer: "admin", owner: "admin"}
        self.rules: list[Rule] = []
        self.labels: dict[str, Json] = {}
        self.numbered: list[Issue] = []
        self.check_runs: list[CheckRun] = []
        self.statuses: dict[str, dict[str, Json]] = {}
        self.branches: dict[str, str] = {}
        self.verified: set[str] = set()
        self.git = History(world.folder / f"{self.id}.git")
        self.git.git("symbolic-ref", "HEAD", f"refs/heads/{default_branch}")
        world.repos.append(self)

    @property
    def full_name(self) -> str:
        return f"{self.owner.login}/{self.name}"

    @property
    def issues(self) -> list[Issue]:
        return [issue for issue in self.numbered if not isinstance(issue, Pull) and issue.present]

    @property
    def pulls(self) -> list[Pull]:
        return [pull for pull in self.numbered if isinstance(pull, Pull)]

    def person(self, login: str, role: str = "write") -> Account:
        person = self.world.person(login)
        self.roles[person] = role
        return person

    def role(self, person: Account | None) -> str:
        return (self.roles.get(person) if person else None) or ("none" if self.private else "read")

    def has_role(self, person: Account | None, role: str) -> bool:
        return ROLES.index(self.role(person)) >= ROLES.index(role)

    def emit(self, event: str, action: str | None, by: Account | None, **fields: Any) -> None:
        if self.installation_id:
            fields |= {"action": action} if action else {}
            fields |= {
                "repository": shapes.repository(self),
                "installation": shapes.node(self.installation_id),
            }
            self.world.hooks.emit(
                event, fields | {"sender": shapes.user(self.world, by or self.world.maintainer)}
            )

    @locked
    def install(self) -> None:
        world = self.world
        known = next((key for key, owner in world.installations.items() if owner is self.owner), None)
        self.installation_id = known or next(world.ids)
        world.installations[self.installation_id] = self.owner
        self._announce(self.installation_id, "added" if known else "created")

    @locked
    def uninstall(self) -> None:
        """The installation ends with its last repository."""
        installation_id, self.installation_id = self.installation_id, None
        if installation_id and self.world.installed(installation_id):
            self._announce(installation_id, "removed")
        elif installation_id:
            self._announce(installation_id, "deleted")
            del self.world.installations[installation_id]

    def _announce(self, installation_id: int, action: str) -> None:
        brief = [
            shapes.node(self.id) | {"name": self.name, "full_name": self.full_name, "private": self.private}
        ]
        payload: Json = {"action": action, "sender": shapes.user(self.world, self.world.maintainer)}
        payload |= {"installation": shapes.installation(self.world, installation_id), "requester": None}
        if action in ("created", "deleted"):
            self.world.hooks.emit("installation", payload | {"repositories": brief})
        else:
            payload |= {
                "repository_selection": "selected",
                "repositories_added": [],
                "repositories_removed": [],
            }
            self.world.hooks.emit("installation_repositories", payload | {f"repositories_{action}": brief})

    @locked
    def rename(self, name: str) -> None:
        self.former_names.append(self.full_name)
        changes, self.name = {"repository": {"name": {"from": self.name}}}, name
        self.emit("repository", "renamed", None, changes=changes)

    @locked
    def fork(self, by: Account) -> Repository:
        fork = Repository(self.world, by, self.name, self.default_branch, self.private)
        fork.git.git("fetch", "--quiet", str(self.git.path), "refs/heads/*:refs/heads/*")
        fork.parent, fork.branches = self, dict(self.branches)
        return fork

    def label_named(self, name: str) -> Json:
        """Labels ignore letter case, and using one creates it."""
        known = next((label for key, label in self.labels.items() if key.lower() == name.lower()), None)
        new = {"id": next(self.world.ids), "name": name, "color": "ededed", "description": None}
        return known or self.labels.setdefault(name, new)

    @locked
    def open_issue(
        self, title: str, body: str | None = None, *, by: Account | None = None, labels: Sequence[str] = ()
    ) -> Issue:
        check_body("Issue", body)
        issue = Issue(self, title, body, by or self.world.maintainer)
        issue.open(labels)
        return issue

    @locked
    def open_pull(
        self,
        head: str,
        title: str,
        body: str | None = None,
        *,
        by: Account | None = None,
        base: str | None = None,
        fork: Repository | None = None,
        draft: bool = False,
    ) -> Pull:
        check_body("PullRequest", body)
        source, base = fork or self, base or self.default_branch
        for side, branch, repo in (("head", head, source), ("base", base, self)):
            if branch not in repo.branches:
                raise ApiError(
                    422, "Validation Failed", {"resource": "PullRequest", "field": side, "code": "invalid"}
                )
        if draft and not self.drafts_allowed:
            raise invalid("PullRequest", "Draft pull requests are not supported in this repository.")
        if any((p.source, p.head, p.base, p.state) == (source, head, base, "open") for p in self.pulls):
            raise invalid("PullRequest", f"A pull request already exists for {source.owner.login}:{head}.")
        pull = Pull(self, title, body, by or self.world.maintainer, source, head, base, draft)
        if pull.fork_point in ("", pull.head_sha):
            raise invalid("PullRequest", f"No commits between {base} and {head}")
        pull.open()
        return pull

    def resolve(self, ref: str | None) -> str | None:
        ref = ref or self.default_branch
        return self.branches.get(ref) or self.git.lookup(ref, "commit")

    def read(self, path: str, ref: str | None = None) -> str | None:
        content = self.git.read(ref or self.default_branch, path)
        return None if content is None else content.decode()

    def files(self, ref: str | None = None) -> list[str]:
        return list(self.git.files(ref or self.default_branch))

    def is_verified(self, commit: str) -> bool:
        return commit in self.verified

    @locked
    def commit(
        self, files: Files, *, branch: str | None = None, message: str = "Change", by: Account | None = None
    ) -> str:
        """Push a signed commit; None deletes a file. A new branch starts from the default branch."""
        branch, by = branch or self.default_branch, by or self.world.maintainer
        parent = self.branches.get(branch) or self.branches.get(self.default_branch)
        contents = {path: text.encode() if isinstance(text, str) else text for path, text in files.items()}
        tree = self.git.tree(self.git.edit(parent, contents))
        commit = self.sign(tree, [parent] if parent else [], message, by)
        if reason := self.objection(branch, commit):
            raise ApiError(422, reason)
        self.move(branch, commit, by)
        return commit

    def sign(self, tree: str, parents: Sequence[str], message: str, by: Account) -> str:
        commit = self.git.write(tree, parents, message, by, self.world.time())
        self.verified.add(commit)
        return commit

    def protect(self, pattern: str, *, signatures: bool = False, reviews: int = 0) -> None:
        self.rules.append(Rule(pattern, signatures, reviews))

    def rules_for(self, branch: str) -> list[Rule]:
        return [rule for rule in self.rules if fnmatchcase(branch, rule.pattern)]

    def objection(self, branch: str, commit: str | None, grant: Grant | None = None) -> str | None:
        """Why the branch may not move there. `grant` is the App's, if it is the App that asks."""
        rules = self.rules_for(branch)
        if commit is None:
            return "Cannot delete the default branch" if branch == self.default_branch else None
        if any(rule.reviews for rule in rules):
            return "Repository rule violations found: Changes must be made through a pull request."
        added = (commit, "--not", "--branches")
        if (
            any(r.signatures for r in rules)
            and set(self.git.text("rev-list", *added).split()) - self.verified
        ):
            return "Repository rule violations found: Commits must have verified signatures."
        if grant and not grant.allows("workflows:write"):
            for path in self.git.text(
                "log", "--format=", "--name-only", *added, "--", ".github/workflows"
            ).split():
                return (
                    f"refusing to allow a GitHub App to create or update workflow `{path}` "
                    "without `workflows` permission"
                )
        return None

    @locked
    def delete_branch(self, branch: str, *, by: Account | None = None) -> None:
        self.move(branch, None, by or self.world.maintainer)

    def move(self, branch: str, commit: str | None, by: Account) -> None:
        ref, before = f"refs/heads/{branch}", self.branches.get(branch)
        if commit:
            self.git.git("update-ref", ref, commit)
            self.branches[branch] = commit
        else:
            self.git.git("update-ref", "-d", ref)
            del self.branches[branch]
        if self.installation_id:
            self.emit("push", None, by, **git_shapes.push(self, ref, before or ZERO, commit or ZERO, by))
        for pull in self.pulls + (self.parent.pulls if self.parent else []):
            if (pull.source, pull.head, pull.state) == (self, branch, "open"):
                pull.follow(by)

    @locked
    def check(
        self,
        commit: str,
        name: str,
        conclusion: str,
        *,
        summary: str = "",
        log: str = "",
        annotations: Sequence[Json] = (),
    ) -> CheckRun:
        """An Actions job ends. An annotation has `path`, `start_line` and `message`."""
        run = CheckRun(self, commit, name, "github-actions", log=log)
        notes = [
            {"end_line": note["start_line"], "annotation_level": "failure", **note} for note in annotations
        ]
        run.report(
            {"conclusion": conclusion, "output": {"title": name, "summary": summary, "annotations": notes}}
        )
        return run

    @locked
    def status(self, commit: str, context: str, state: str, description: str | None = None) -> None:
        now = self.world.now()
        status = {"context": context, "state": state, "description": description, "target_url": None}
        status |= shapes.node(next(self.world.ids)) | {
            "avatar_url": None,
            "created_at": now,
            "updated_at": now,
        }
        self.statuses.setdefault(commit, {})[context] = status
        branches = [git_shapes.branch(self, name) for name, head in self.branches.items() if head == commit]
        about = git_shapes.commit(self, self.git.log("-1", commit)[0])
        self.emit(
            "status", None, None, **status, sha=commit, name=self.full_name, commit=about, branches=branches
        )
