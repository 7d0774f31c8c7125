"""Our check run, and what the repository's own CI says."""

from collections.abc import Sequence
from typing import Any, Literal

from bot.adapters.github.access import Access
from bot.adapters.github.errors import Gone
from bot.adapters.github.models import Annotation, CheckRun, Status

Conclusion = Literal["success", "failure", "neutral", "action_required", "cancelled"]
ANNOTATIONS_PER_REQUEST = 50
MAX_SUMMARY_BYTES = 65_535
MAX_LOG_DOWNLOAD_BYTES = 100_000_000


def _clip(text: str, limit: int) -> str:
    return text.encode()[:limit].decode(errors="ignore")


def _annotation(note: Annotation) -> dict[str, Any]:
    clipped = {"message": _clip(note.message, 64_000), "title": note.title[:255]}
    return note.model_dump() | clipped


class Checks:
    def __init__(self, access: Access) -> None:
        self._access = access
        self._api = access.needing("checks:write")

    def publish(
        self,
        commit: str,
        name: str,
        conclusion: Conclusion,
        title: str,
        summary: str,
        annotations: Sequence[Annotation] = (),
    ) -> CheckRun:
        """Create or update our completed check run of this name."""
        ours = self._list(commit, check_name=name, app_id=self._access.identity().id)
        run = ours[0] if ours else None
        output = {"title": title, "summary": _clip(summary, MAX_SUMMARY_BYTES)}
        # GitHub appends annotations, so a repeat must leave out those that arrived.
        sent = {(a.path, a.start_line, a.message) for a in self.annotations(run)} if run else set()
        notes = [
            n for n in map(_annotation, annotations) if (n["path"], n["start_line"], n["message"]) not in sent
        ]
        while True:
            batch, notes = notes[:ANNOTATIONS_PER_REQUEST], notes[ANNOTATIONS_PER_REQUEST:]
            body = {
                "status": "completed",
                "conclusion": conclusion,
                "output": {**output, "annotations": batch},
            }
            if run is None:
                run = self._api.write(CheckRun, "POST", "/check-runs", name=name, head_sha=commit, **body)
            elif batch or (run.conclusion, run.title, run.summary) != (conclusion, title, output["summary"]):
                run = self._api.write(CheckRun, "PATCH", f"/check-runs/{run.id}", **body)
            if not notes:
                return run

    def runs(self, commit: str) -> list[CheckRun]:
        """The latest run of each check, ours included."""
        return self._list(commit)

    def annotations(self, run: CheckRun) -> list[Annotation]:
        if not run.annotations_count:
            return []
        return list(self._api.pages(Annotation, f"/check-runs/{run.id}/annotations"))

    def statuses(self, commit: str) -> list[Status]:
        """The latest status of each context."""
        api = self._access.needing("statuses:read")
        return list(api.pages(Status, f"/commits/{commit}/status", "statuses"))

    def log(self, run: CheckRun, limit: int = 200_000) -> str:
        """The last `limit` bytes of an Actions job's log. Empty for other checks, and once it has expired."""
        if run.app_slug != "github-actions":
            return ""
        try:
            redirect = self._access.needing("actions:read").send("GET", f"/actions/jobs/{run.id}/logs")
        except Gone:
            return ""
        tail = b""
        with self._access.connection.download(redirect.headers["location"]) as response:
            for chunk in response.iter_bytes(65_536) if response.is_success else ():
                tail = (tail + chunk)[-limit:]
                if response.num_bytes_downloaded > MAX_LOG_DOWNLOAD_BYTES:
                    break
        return tail.decode("utf-8-sig", errors="replace")

    def _list(self, commit: str, **params: Any) -> list[CheckRun]:
        return list(self._api.pages(CheckRun, f"/commits/{commit}/check-runs", "check_runs", **params))
