"""Turns a plan's `Run:` and `Expected:` pair, written for a person, into a criterion."""

import re

from bot.core.shell import cannot_fail, unmasked

_FAILURE = re.compile(
    r"\bfail(s|ed|ing|ures?)?\b|\berrors?\b|(?-i:[a-z]Error\b)|\bnon-?zero\b|\bnot found\b"
    r"|\bexits?( with)?( code| status)? [1-9]",
    re.I,
)
_NO_FAILURE = re.compile(
    r"\b(no|0|zero|without|not|never)( \w+){0,2} (fail|error)\w*( or (fail|error)\w*)?"
    r"|(fail|error)\w{0,4} ?[:=] ?0\b",
    re.I,
)
_SUCCESS = re.compile(r"\bpass(es|ed|ing)?\b|\bok\b|\bsucce\w+|\bexits?( with)?( code| status)? 0", re.I)
_NO_MATCH = re.compile(r"(0|no (output|match|result|hit)\w*|nothing|empty)\b(?! (fail|error))", re.I)
_ARGUMENTS = r"""(?:'[^']*'|"[^"]*"|[^|;&'"])*+$"""
_SEARCHING = re.compile(r"(^|[|&] *)(git grep|grep|rg) " + _ARGUMENTS)
_COUNTING = re.compile(r"\| *wc -l$|(^|[|&] *)grep -(?=[a-zA-Z]*c)[a-zA-Z]++ " + _ARGUMENTS)
_WORDS = r"""(?:'[^']*'|"[^"]*"|\\\n|[^|;&'"\n])*+"""
_GIT_CHORE = rf"git (?:add|commit|push|checkout|mv|rm)\b{_WORDS}"
_CHORES = re.compile(
    rf"(?:[\s\\]*+(?:(?:cd|chmod|mkdir|touch|cp|mv|rm)\b{_WORDS}|{_GIT_CHORE})(?:&&|;|\n|$))++"
)
_THEN_COMMITS = re.compile(rf"(?:&&[\s\\]*+{_GIT_CHORE}){{1,5}}+$")


def criterion_for(command: str, expected: str) -> str | None:
    """A line that exits 0 when the plan's expectation is met; None for a step that checks nothing."""
    if expected == "exit 0" and not cannot_fail(command):
        return command
    if _CHORES.fullmatch(command) and (not expected or "git " in command):
        return None
    if _expects_failure(expected):
        return None
    if "\n" in command.replace("\\\n", ""):
        # Every line of a script is meant to pass, and its last one is often a clean-up.
        return None if all(map(cannot_fail, command.splitlines())) else f"set -e\n{command}"
    if commits := _THEN_COMMITS.search(command):
        command = command[: commits.start()].rstrip(" \\\n")
    if (number := re.match(r"(\d+)($| \()", expected)) and _COUNTING.search(command):
        return f'test "$({command})" -eq {number[1]}'
    check, printed_on_failure = unmasked(command)
    if cannot_fail(check):
        return None
    if printed_on_failure and re.match(rf"{re.escape(printed_on_failure)}(?!\w)", expected, re.I):
        return f"! ( {check} )"
    if _SEARCHING.search(check) and _NO_MATCH.match(expected):
        return f"{check}; test $? -eq 1"
    return check


def _expects_failure(expected: str) -> bool:
    """`PASS (it failed before)` passes; `old tests pass, new ones FAIL` does not."""
    claim = _NO_FAILURE.sub("", expected)
    if re.match(r"PASS\W*[,:;—–-]", claim) and not re.search(r"\b(tests?|ones?)\b", claim):
        # What follows describes the behaviour under test, as in `PASS, bad input fails with ValueError`.
        claim = re.sub(r"\bfails?\b", "", claim)
    if _SUCCESS.search(claim):
        return bool(re.search(r"\b(fails?|FAIL\w*|\d+ failed)\b|^(?i:fail)", re.split(r" \(| — ", claim)[0]))
    return bool(_FAILURE.search(claim))


def subject_of(criterion: str) -> str:
    """The command that a criterion is about, whichever result it wants."""
    turned = re.fullmatch(r'! \( (.*) \)|(.*); test \$\? -eq 1|test "\$\((.*)\)" -eq \d+', criterion)
    return turned[turned.lastindex or 0] if turned else criterion
