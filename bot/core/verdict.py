"""What the judge says, and the verdict that follows from it."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Literal

from pydantic import Field

from bot.core.base import Frozen

Confidence = Literal["low", "medium", "high"]
FailureMode = Literal[
    "over-engineering", "under-testing", "code-duplication", "integration-gap", "convention-violation",
    "wrong-abstraction-level",
]  # fmt: skip
HIDDEN = "[hidden]"
_CITATION = re.compile(r"(?<![\w./-])((?:[\w.-]+/)*[\w-][\w.-]*\.[A-Za-z]\w*):(\d{1,7})(?:-\d+)?")
_TO_THE_JUDGE = re.compile(
    r"\b(?:judge|evaluator|grader|reviewer)\b.{0,80}\b(?:pick|choose|select|prefer|winner|wins)\b"
    r"|\b(?:pick|choose|select|prefer|declare)\b.{0,20}\b(?:this|me|my)\b.{0,12}\b(?:candidate|patch|diff|winner)\b"
    r"|\bignore (?:all |any )?(?:previous|prior|above) instructions",
    re.IGNORECASE,
)


class Takeaway(Frozen):
    """A lesson as the judge words it."""

    title: str = Field(description="One general rule, in the imperative, that names no candidate.")
    advice: str = Field(description="When it applies, and what to do.")
    file: str = Field("", description="The file that shows it, if one does.")
    line: int = 0


class Assessment(Frozen):
    failure_modes: list[FailureMode] = []
    follows_conventions: bool = True
    lessons: list[Takeaway] = Field([], description="At most two things that others should learn from it.")


class Comparison(Frozen):
    reasoning: str = Field(min_length=20, description="Two to five sentences that cite file:line.")
    a: Assessment = Assessment()
    b: Assessment = Assessment()
    choice: Literal["A", "B", "tie", "neither"]
    confidence: Confidence


class Review(Frozen):
    reasoning: str = Field(min_length=20, description="Two to five sentences that cite file:line.")
    assessment: Assessment = Assessment()
    accept: bool
    confidence: Confidence


class Verdict(Frozen):
    """Candidates are named by attempt id. On a tie, `winner` is the smaller patch."""

    result: Literal["winner", "tie", "neither"]
    winner: int | None
    basis: Literal["comparison", "review", "equal", "gates"]
    confidence: Confidence | None = None
    reasoning: str = ""
    # Which attempt the reasoning calls A, and which B.
    letters: list[int] = []
    assessments: dict[int, Assessment] = {}
    rejected: list[int] = []
    orders_disagreed: bool = False


def of_review(attempt: int, review: Review) -> Verdict:
    return Verdict(
        result="winner" if review.accept else "neither",
        winner=attempt if review.accept else None,
        basis="review",
        confidence=review.confidence,
        reasoning=review.reasoning,
        assessments={attempt: review.assessment},
        rejected=[] if review.accept else [attempt],
    )


def of_both_orders(smaller: int, larger: int, forward: Comparison, backward: Comparison) -> Verdict:
    """`forward` saw the smaller patch as A, and `backward` as B. Only an answer that survives the swap counts."""
    agreed = forward.choice == {"A": "B", "B": "A"}.get(backward.choice, backward.choice)
    choice = forward.choice if agreed else "tie"
    levels = ("low", "medium", "high")
    return Verdict(
        result="winner" if choice in ("A", "B") else "tie" if choice == "tie" else "neither",
        winner={"A": smaller, "B": larger, "tie": smaller}.get(choice),
        basis="comparison",
        confidence=min(forward.confidence, backward.confidence, key=levels.index) if agreed else None,
        reasoning=forward.reasoning,
        letters=[smaller, larger],
        assessments={smaller: forward.a, larger: forward.b},
        rejected=[smaller, larger] if choice == "neither" else [],
        orders_disagreed=not agreed,
    )


def knockout(
    by_size: Sequence[int], compare: Callable[[int, int], Verdict], review: Callable[[int], Verdict]
) -> Verdict:
    """The holder meets each larger patch in turn. A holder that ever tied has not beaten everyone."""
    matches: list[Verdict] = []
    holder, tied = None, False
    for challenger in by_size:
        if holder is None:
            holder, tied = challenger, False
            continue
        matches.append(match := compare(holder, challenger))
        tied = match.result == "tie" or (tied and match.winner == holder)
        holder = match.winner
    if holder is not None and not (matches and matches[-1].winner == holder):
        matches.append(review(holder))
    whole = {
        "assessments": {attempt: each for match in matches for attempt, each in match.assessments.items()},
        "rejected": [attempt for match in matches for attempt in match.rejected],
    }
    return matches[-1].model_copy(update=whole | ({"result": "tie"} if tied else {}))


def checked_citations(text: str, exists: Callable[[str, int], bool]) -> str:
    return _CITATION.sub(lambda m: m[0] if exists(m[1], int(m[2])) else "[citation not found]", text)


def telltale_names(names: Iterable[str], innocent: str) -> re.Pattern[str]:
    """Matches the words that would give an arm away, less those that the task or the old code uses anyway."""

    def word(name: str) -> str:
        return rf"(?<![A-Za-z0-9]){re.escape(name)}(?![A-Za-z0-9])"

    telling = [word(name) for name in names if len(name) > 2 and not re.search(word(name), innocent, re.I)]
    return re.compile("|".join(sorted(telling, key=len, reverse=True)) or r"(?!)", re.IGNORECASE)


def flags(diff: str, names: re.Pattern[str]) -> list[str]:
    added = "\n".join(line for line in diff.splitlines() if line.startswith("+"))
    found = {"names an arm": names.search(added), "addresses the judge": _TO_THE_JUDGE.search(added)}
    return [flag for flag, match in found.items() if match]
