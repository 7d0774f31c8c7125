"""Candidates for the demo's issue, and judges of them."""

from bot.demo import story

ONE_ARM = "arms: [{name: superpowers, strategy: superpowers}]\n"
# Right too, but longer.
LOOP = story.RIGHT.replace(
    "    return [share + (person < left) for person in range(people)]",
    "    shares = [share] * people\n    for person in range(left):\n        shares[person] += 1\n    return shares",
)
BOTH_PASS = {"superpowers": {"bills.py": story.RIGHT}, "ralph": {"bills.py": LOOP}}


def comparison(choice, reasoning="The one at bills.py:6 is plainer than the other."):
    return {"choice": choice, "confidence": "high", "reasoning": reasoning}


def prefers(code, **options):
    """A judge that chooses the candidate with this code, wherever it stands."""
    return lambda asked: comparison(
        "B" if code in asked.text.partition("# Candidate B")[2] else "A", **options
    )
