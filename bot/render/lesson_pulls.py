"""Pull requests that add lesson files, and the comments that lead to them."""

from collections.abc import Sequence
from urllib.parse import quote, urlencode

from bot.core.lessons import FOLDER, Lesson, advisory_reason, write_lesson
from bot.core.lessons.learned import Learned
from bot.core.lessons.proposal import LessonPull, Tried
from bot.render import lessons
from bot.render.text import block, bullets, clip, code, count, fit, inline, plain, table

MAX_EVIDENCE = 20
# GitHub refuses a longer address.
MAX_LINK = 8000
REVISED = "I have revised the lesson. An approval of the new commit merges it."
_SOURCES = {
    "verdict": "the judge",
    "gate": "a failed gate that was then fixed",
    "review": "a maintainer's review",
    "maintainer": "a maintainer",
}
_REVIEWING = (
    "**Approve** to merge it, **request changes** to have it revised, or **close** it to reject it for good."
)


def evidence_lines(lesson: Learned, web_url: str) -> list[str]:
    lines = []
    for each in lesson.evidence:
        if each.issue:
            cited = f" ({code(f'{each.file}:{each.line}' if each.line else each.file)})" if each.file else ""
            lines.append(
                f"{web_url}/issues/{each.issue}, from {_SOURCES[each.source]}: {inline(each.title)}{cited}"
            )
    return lines[-MAX_EVIDENCE:]


def title(pull: LessonPull) -> str:
    if pull.kind == "sync":
        return f"Sync {count(len(pull.lessons), 'lesson')} from upstream"
    return plain(f"Add a lesson: {clip(pull.lessons[0].lesson.title, 160)}")


def body(pull: LessonPull) -> str:
    if pull.kind == "sync":
        return _sync_body(pull)
    [trial] = pull.lessons
    return fit(
        [
            f"**{lessons.title(trial.lesson)}**",
            inline(trial.lesson.advice),
            f"### Evidence\n\n{bullets(pull.evidence)}" if pull.evidence else "",
            _trial(trial) if pull.kind == "promotion" or trial.reason else "",
            _REVIEWING,
        ]
    )


def _trial(trial: Tried) -> str:
    if trial.reason:
        finding = f"It is proposed as a semantic lesson, for the judge, because {inline(trial.reason)}."
    elif regex := trial.lesson.regex:
        finding = (
            f"The regex {code(regex)} matches its bad example, misses its good one, and has "
            f"{count(trial.hits, 'hit')} in this repository. Its severity is {trial.lesson.severity}."
        )
    else:
        return "It is a semantic lesson, so the judge applies it."
    return f"### The regex\n\n{finding}\n\n{bullets(map(code, trial.places))}".strip()


def _hits(trial: Tried) -> str:
    if not trial.lesson.regex:
        return "no regex"
    flaw = advisory_reason(trial.lesson.model_copy(update={"enabled": True}))
    first = ", ".join(code(clip(place, 60)) for place in trial.places[:2])
    return (
        f"{trial.hits:,}" + (f": {first}" if first else "") + (f" ({inline(clip(flaw, 60))})" if flaw else "")
    )


def _sync_body(pull: LessonPull) -> str:
    rows = [
        (
            f"`{each.lesson.id.zfill(4)}`",
            inline(clip(each.lesson.title, 80)),
            each.lesson.severity,
            _hits(each),
        )
        for each in pull.lessons
    ]
    header = ("", "Lesson", "Severity", "Hits in this repository")
    return fit(
        [
            "These lessons are new in `lessons.upstream`. Once merged they reach prompts, but a regex only "
            "advises until a maintainer comments `/mab enable N`, or sets `enabled: true` in its file.",
            "**Approve** to merge them. Whatever you delete from this branch, or all of them if you close it, "
            "will not be offered again.",
            *(table(header, rows[start : start + 100]) for start in range(0, len(rows), 100)),
            bullets(pull.evidence),
        ]
    )


def opened(pull: LessonPull, url: str) -> str:
    return f"The new lessons are in {url}" if pull.kind == "sync" else f"Proposed upstream: {url}"


def sync_notes(problems: Sequence[str], *, refreshed: bool) -> list[str]:
    skipped = [f"Skipped upstream: {inline(clip(each, 300))}" for each in problems[-20:]]
    return ["The community prior is refreshed.", *skipped] if refreshed else skipped


def nothing_to_sync(open_pull: str, notes: Sequence[str]) -> str:
    return fit(
        [f"Nothing to add to {open_pull}" if open_pull else "Upstream has no new lessons.", bullets(notes)]
    )


def to_confirm_sync(web_url: str, commit: str, digits: str) -> str:
    return (
        f"The upstream is private, and a sync shows its lessons to everyone who can read this repository. "
        f"Read [their exact text]({web_url}/tree/{commit}/{FOLDER}), then confirm with `/mab sync {digits}`."
    )


def _shown(lesson: Lesson) -> str:
    return block(write_lesson(lesson), "yaml")


def to_confirm(lesson: Lesson, upstream: str, private: bool, command: str) -> str:
    shown = _shown(lesson)
    if shown not in fit([shown, " " * 1000]):
        return "This repository is private, and the lesson is too long to show for confirmation, so it stays here."
    readers = "which has other readers" if private else "which is public"
    return (
        f"This repository is private, so I have sent nothing to {code(upstream)}, {readers}. This is the exact "
        f"text that I would propose there, apart from its number, with no link to this repository:\n\n{shown}\n\n"
        f"To confirm, comment {code(f'/mab submit-lesson {command}')}."
    )


def prefilled(lesson: Lesson, upstream: str, web_url: str, branch: str) -> str:
    page = f"{web_url}/new/{quote(branch)}?{urlencode({'filename': lesson.path})}"
    link = f"{page}&{urlencode({'value': write_lesson(lesson)}, quote_via=quote)}"
    how = f"[propose it yourself]({link})" if len(link) <= MAX_LINK else f"[paste it there]({page})"
    return fit(
        [
            f"I cannot open a pull request in {code(upstream)}. If this text may be shared, {how}.",
            _shown(lesson),
        ]
    )
