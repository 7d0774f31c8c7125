"""Answers to the commands about lessons."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from bot.core.lessons import Effect, Lesson, Library, Tally, advisory_reason
from bot.core.lessons.learned import Learned, Ruling, contested
from bot.render.text import bullets, clip, code, count, fit, folded, inline, table

MAX_ROWS = 100
_FINDINGS = {"helps": "They help.", "hurts": "They hurt.", "unclear": "That is not yet evidence either way."}


def title(lesson: Lesson | Learned) -> str:
    return inline(clip(lesson.title, 160))


def recorded(lesson: Learned) -> str:
    if lesson.state == "rejected":
        return f"That is `{lesson.label}`, which was rejected in #{lesson.pull}, so I will not use it."
    if lesson.path:
        return f"That is {code(lesson.path)} already."
    later = "" if lesson.grouped else " If it repeats an earlier lesson, the two will become one."
    return f"Recorded as `{lesson.label}`: {title(lesson)}\n\nNew runs will use it where it fits.{later}"


def forgotten(lesson: Learned) -> str:
    return f"Forgot `{lesson.label}`: {title(lesson)}\n\nOnly `/mab lesson` brings it back."


def suspended(lesson: Lesson) -> str:
    return (
        f"Suspended {code(lesson.path)}: from the next run or `/mab rerun`, no prompt or gate has it. "
        f"To decide, edit or delete the file; {code(f'/mab enable {lesson.path}')} ends the suspension."
    )


def enabled(lesson: Lesson) -> str:
    note = "" if lesson.enabled else " For `mab lessons check` to follow, set `enabled: true` in the file."
    force = _force(lesson.model_copy(update={"enabled": True}))
    return f"Enabled {code(lesson.path)}. From the next run or `/mab rerun` it {force}.{note}"


def _force(lesson: Lesson) -> str:
    if not lesson.regex:
        return "goes to agents and the judge"
    if reason := advisory_reason(lesson):
        return f"only advises, since {inline(reason)}"
    return "fails a candidate that breaks it" if lesson.severity == "blocker" else "annotates"


def _standing(lesson: Learned, opposite: str | None, elsewhere: int, needed: int) -> str:
    if lesson.state == "rejected":
        return f"rejected in #{lesson.pull}"
    if lesson.gone:
        return "dropped: its cited code is gone"
    if opposite:
        return f"held back: it contradicts {code(opposite)}"
    if lesson.pull:
        return f"proposed in #{lesson.pull}"
    if elsewhere and lesson.issues + elsewhere >= needed:
        return f"in use, and recurs in other repositories: `/mab submit-lesson {lesson.label}`"
    return "in use" if lesson.grouped else "in use, not yet compared with the others"


def _taught_by(lesson: Learned) -> str:
    sources = [f"#{each.issue}" if each.issue else "an import" for each in lesson.evidence]
    return ", ".join(list(dict.fromkeys(sources))[-6:])


def _latest(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    more = f"\n\nThese are the last {MAX_ROWS} of {len(rows):,}." if len(rows) > MAX_ROWS else ""
    return table(header, rows[-MAX_ROWS:]) + more


def learned(
    lessons: Sequence[Learned], paths: Collection[str], elsewhere: Mapping[str, int], needed: int
) -> str:
    held = contested(lessons, paths)
    rows = [
        (
            f"`{each.label}`",
            title(each),
            _taught_by(each),
            _standing(each, held.get(each.label), elsewhere[each.label], needed),
        )
        for each in lessons
        if each.state != "promoted"
    ]
    if not rows:
        return ""
    return (
        f"### Unreviewed lessons\n\n{_latest(('', 'Lesson', 'From', 'Standing'), rows)}\n\n"
        f"One is proposed once {count(needed, 'issue')} taught it. `/mab forget N` removes one."
    )


def measured(given: Tally, withheld: Tally, effect: Effect | None) -> str:
    if not given.runs + withheld.runs:
        return ""
    runs = (
        f"With unreviewed lessons, {given.successes} of {count(given.runs, 'run')} succeeded; "
        f"without them, {withheld.successes} of {withheld.runs}."
    )
    if effect is None:
        return f"{runs} There is nothing to compare yet."
    difference, low, high = (f"{100 * each:+.0f}" for each in (effect.difference, effect.low, effect.high))
    return f"{runs} The difference is {difference} points (95% interval {low} to {high}). {_FINDINGS[effect.finding]}"


def files(library: Library, rulings: Mapping[str, Ruling]) -> str:
    def standing(lesson: Lesson) -> str:
        ruling = rulings.get(lesson.path)
        if ruling and ruling.suspended:
            return f"suspended by {inline(ruling.by)}: {inline(ruling.why)}"
        return _force(lesson.model_copy(update={"enabled": True}) if ruling else lesson)

    rows = [(code(clip(each.id.zfill(4), 40)), title(each), standing(each)) for each in library.lessons]
    skipped = folded("Files that cannot be read", bullets(inline(each) for each in library.problems[:20]))
    listed = f"### Lesson files\n\n{_latest(('', 'Lesson', 'Standing'), rows)}" if rows else ""
    return f"{listed}\n\n{skipped}".strip()


def listing(sections: Iterable[str]) -> str:
    return fit(sections) or "There are no lessons here yet. `/mab lesson TEXT` teaches one."
