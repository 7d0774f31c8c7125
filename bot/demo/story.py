"""The demo's repository, its issue, and the script that plays every model's part."""

import shlex
from collections.abc import Mapping
from typing import Any

from bot.demo.model import Conversation, Output, Reply, Say, Shell

MODEL = "anthropic:claude-sonnet-4-6"
TITLE = "Splitting a bill loses cents"
BODY = (
    "`split(100, 3)` gives `[33, 33, 33]`. The shares must add up to the bill, and differ by a cent at most."
)
_SOURCE = '''def split(cents, people):
    """Each person's share of a bill."""
    if people < 1:
        raise ValueError("a bill needs someone to pay it")
{}
'''
RIGHT = _SOURCE.format(
    "    share, left = divmod(cents, people)\n    return [share + (person < left) for person in range(people)]"
)
# It passes the existing tests and the issue's own example.
PLAUSIBLE = _SOURCE.format(
    "    share, left = divmod(cents, people)\n    return [share + left] + [share] * (people - 1)"
)


def test_file(**checks: str) -> str:
    cases = "".join(f"\n    def test_{name}(self):\n        self.{check}\n" for name, check in checks.items())
    return f"import unittest\n\nfrom bills import split\n\n\nclass Split(unittest.TestCase):{cases}"


FILES = {
    "bills.py": _SOURCE.format("    return [cents // people] * people"),
    "tests/__init__.py": "",
    "tests/test_bills.py": test_file(
        even="assertEqual(split(90, 3), [30, 30, 30])", nobody="assertRaises(ValueError, split, 90, 0)"
    ),
    ".github/mab.yml": "setup: []\ngate: [python3 -m unittest]\n",
}
OWN_TEST = test_file(cents_are_spread="assertEqual(split(11, 3), [4, 4, 3])")
DESIGN = {
    "title": "Spread the left-over cents when splitting a bill",
    "summary": "`split` rounds every share down, and drops the remainder. Hand out the remainder a cent at a time.",
    "alternatives": [{"option": "Return fractions", "why_not": "nobody can pay a third of a cent"}],
    "files": ["bills.py"],
}
FINDINGS = {
    "reuse_components": [
        {"requirement": "refusing zero people", "file": "bills.py", "lines": "3-4", "gap": "none"}
    ],
    "latent_issues": [],
    "design_changes": [],
}
PRD = {
    "tasks": [
        {
            "id": "1",
            "title": "Make the shares add up",
            "description": "The shares add up to the bill, and no two differ by more than a cent.",
            "criteria": ["python3 -c 'from bills import split; assert sum(split(100, 3)) == 100'"],
            "files": ["bills.py"],
        }
    ],
    "tests": [
        {
            "task": "1",
            "path": f"tests/test_{name}.py",
            "content": test_file(**{name: f"assertEqual(sorted(split({bill})), {shares})"}),
            "command": f"python3 -m unittest tests.test_{name}",
            "held_back": held_back,
        }
        for name, bill, shares, held_back in [
            ("example", "100, 3", [33, 33, 34], False),
            ("fairness", "103, 4", [25, 26, 26, 26], True),
        ]
    ],
}
REVIEW = {
    "reasoning": "bills.py:6 gives the first `left` people one more cent each, so the shares add up for any bill.",
    "accept": True,
    "confidence": "high",
    "assessment": {
        "lessons": [
            {
                "title": "Test a remainder larger than one",
                "advice": "When dividing whole units, a remainder of one hides an unfair split.",
                "file": "bills.py",
                "line": 6,
            }
        ]
    },
}
ANSWERS: dict[str, Mapping[str, Any]] = {
    "Design": DESIGN,
    "CodeFindings": FINDINGS,
    "Prd": PRD,
    "Review": REVIEW,
    "Morals": {"lessons": []},
    "Relation": {"relation": "new"},
    "LessonDraft": {
        "title": "Test a remainder larger than one",
        "description": "A test whose remainder is one passes an unfair split.",
        "advice": "When dividing whole units, test a remainder of two or more.",
        "project_specific": False,
    },
    "Explanation": {"answer": "The demo's model is scripted, so it has this one answer."},
    "Diagnosis": {
        "cause": "flake",
        "explanation": "The demo's model is scripted, so it has this one answer.",
    },
}


def writing(files: dict[str, str]) -> str:
    """A shell line that writes these files."""
    return " && ".join(
        f"mkdir -p $(dirname {shlex.quote(path)}) && printf %s {shlex.quote(text)} > {shlex.quote(path)}"
        for path, text in files.items()
    )


def arm_of(conversation: Conversation) -> str:
    return "superpowers" if "plan first, then test first" in conversation.text else "ralph"


def script(conversation: Conversation) -> Reply:
    if conversation.output:
        return Output(ANSWERS.get(conversation.output, {}))
    if conversation.turn > 1 or "# How to work" not in conversation.text:
        return Say("Done.")
    if arm_of(conversation) == "superpowers":
        return Shell(writing({"bills.py": RIGHT, "tests/test_remainder.py": OWN_TEST}))
    return Shell(writing({"bills.py": PLAUSIBLE}))
