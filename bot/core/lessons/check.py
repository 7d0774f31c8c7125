"""Syntactic lessons against code."""

import codecs
from collections import Counter
from collections.abc import Collection, Iterable
from typing import NamedTuple

from bot.core.gates.diffs import parse_diff
from bot.core.lessons.model import FOLDER, Lesson, Severity
from bot.core.lessons.regexes import RegexSet, Unsupported, compile_regex, matching_lines
from bot.core.lessons.scope import applies, language_of

TOLERATED_HITS = 5
LINES_PER_TOLERATED_HIT = 10_000
_BINARY_PROBE = 8000  # git's own rule: a NUL this early makes a file binary


class Hit(NamedTuple):
    """It leaves out the line's text, which may be the very secret that the lesson warns of."""

    id: str
    path: str
    line: int
    severity: Severity
    blocks: bool
    title: str
    advice: str
    lesson: str


class Trial(NamedTuple):
    """`lesson` is the one to promote. It has lost its regex if `reason` says why."""

    lesson: Lesson
    hits: list[Hit]
    reason: str | None


def _plain(content: bytes) -> bytes:
    content = content.removeprefix(codecs.BOM_UTF8)
    return content.replace(b"\r\n", b"\n") if b"\r" in content else content


def _unrunnable(regex: str) -> str | None:
    try:
        compile_regex(regex)
    except Unsupported as error:
        return f"its regex is not run, because RE2 refuses it ({error})"
    return None


def advisory_reason(lesson: Lesson) -> str | None:
    """Why a syntactic lesson can block nothing, whatever its severity; None if it is enforced."""
    if not (regex := lesson.regex):
        return None
    if reason := _unrunnable(regex):
        return reason
    if lesson.bad.strip() and not any(matching_lines(regex, _plain(lesson.bad.encode()))):
        return "its regex misses its own bad example"
    if any(matching_lines(regex, _plain(lesson.good.encode()))):
        return "its regex matches its own good example"
    return None if lesson.enabled else "it has `enabled: false`"


class _Rule(NamedTuple):
    lesson: Lesson
    regex: str
    blocks: bool


class Checker:
    """`tags` are the repository's scope tags. `not_run` names the lessons whose regex RE2 refuses."""

    def __init__(self, lessons: Iterable[Lesson], tags: Collection[str] = ()) -> None:
        self.not_run: list[str] = []
        self._tags = tags
        self._rules: list[_Rule] = []
        self._by_language: dict[str, tuple[list[_Rule], RegexSet]] = {}
        self._sets: dict[tuple[str, ...], RegexSet] = {}
        for lesson in lessons:
            if not lesson.regex:
                continue
            if reason := _unrunnable(lesson.regex):
                self.not_run.append(f"{lesson.path}: {reason}")
            else:
                blocks = lesson.severity == "blocker" and not advisory_reason(lesson)
                self._rules.append(_Rule(lesson, lesson.regex, blocks))

    def _rules_for(self, path: str) -> tuple[list[_Rule], RegexSet]:
        language = language_of(path)
        if language not in self._by_language:
            rules = [rule for rule in self._rules if applies(rule.lesson, [language], self._tags)]
            regexes = tuple(rule.regex for rule in rules)
            if regexes not in self._sets:
                self._sets[regexes] = RegexSet(regexes)
            self._by_language[language] = rules, self._sets[regexes]
        return self._by_language[language]

    def covers(self, path: str) -> bool:
        """Lesson files are never checked: they hold the bad examples."""
        return not (path.startswith(f"{FOLDER}/") and path.endswith(".md")) and bool(self._rules_for(path)[0])

    def file(self, path: str, content: bytes) -> list[Hit]:
        return [] if _is_binary(content) else self._hits(path, content)

    def files(self, files: Iterable[tuple[str, bytes]]) -> list[Hit]:
        return [hit for path, content in files for hit in self.file(path, content)]

    def patch(self, patch: bytes) -> list[Hit]:
        """Hits on the lines that a candidate adds, numbered as in the new files."""
        diffs = [diff for diff in parse_diff(patch) if not diff.is_link]
        # A patch shows a rename as a deletion and an addition, but the moved lines are not new.
        moved = Counter(
            (language_of(diff.path), line[1:].decode(errors="replace").rstrip("\r\n"))
            for diff in diffs
            if diff.is_gone and self.covers(diff.path)
            for hunk in diff.hunks
            for line in hunk.lines
        )
        hits = []
        for diff in diffs:
            language, numbers, lines = language_of(diff.path), [], []
            for number, line in (added for hunk in diff.hunks for added in hunk.added()):
                if diff.is_new and moved[language, line]:
                    moved[language, line] -= 1
                else:
                    numbers.append(number)
                    lines.append(f"{line}\n")
            found = self._hits(diff.path, "".join(lines).encode())
            hits += [hit._replace(line=numbers[hit.line - 1]) for hit in found]
        return hits

    def _hits(self, path: str, content: bytes) -> list[Hit]:
        if not self.covers(path):
            return []
        rules, regexes = self._rules_for(path)
        text = _plain(content)
        hits = [
            Hit(lesson.id, path, line, lesson.severity, blocks, lesson.title, lesson.advice, lesson.path)
            for lesson, regex, blocks in (rules[index] for index in regexes.matching(text))
            for line in matching_lines(regex, text)
        ]
        return sorted(hits, key=lambda hit: (hit.line, hit.lesson))


def _is_binary(content: bytes) -> bool:
    return content.find(b"\0", 0, _BINARY_PROBE) >= 0


def try_rule(lesson: Lesson, files: Iterable[tuple[str, bytes]]) -> Trial:
    """Try a lesson on a repository. Its code has been accepted, so many hits mean a noisy regex."""
    if not lesson.regex:
        return Trial(lesson, [], None)
    checker = Checker([lesson])
    hits, lines = [], 0
    for path, content in files:
        if checker.covers(path) and not _is_binary(content):
            hits += checker.file(path, content)
            lines += content.count(b"\n")
    reason = advisory_reason(lesson)
    if not reason and not (lesson.bad.strip() and lesson.good.strip()):
        reason = "its regex needs both a bad and a good example"
    if not reason and len(hits) > max(TOLERATED_HITS, lines // LINES_PER_TOLERATED_HIT):
        reason = f"its regex is noisy: it matches {len(hits):,} of {lines:,} existing lines"
    return Trial(lesson.model_copy(update={"regex": None}) if reason else lesson, hits, reason)
