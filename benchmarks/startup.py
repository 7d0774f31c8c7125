"""How long the quick commands take as whole processes: python -m benchmarks.startup"""

import sys
import tempfile
from pathlib import Path

from benchmarks.harness import MAB, Row, medians, process, show
from bot.core.formats.research import write_research
from bot.core.research import DesignChange, LatentIssue, Research


def measure(rounds: int = 21) -> list[Row]:
    research = Research(
        latent_issues=[LatentIssue(f"app/{n}.py", n, "A retry has no limit.", "high") for n in range(20)],
        design_changes=[DesignChange("Keep one queue.", "Two would race.", blocking=True)],
    )
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "research.json")
        file.write_text(write_research(research))
        usage, gate, baseline = medians(
            process(MAB, "--help"),
            process(MAB, "research", "gate", file, ok=[1]),
            process(sys.executable, "-c", "import pydantic"),
            rounds=rounds,
        )
    return [
        Row(what, seconds * 1000, baseline * 1000, "ms", "`import pydantic`", "at most 3×")
        for what, seconds in (("`mab --help`", usage), ("`mab research gate`", gate))
    ]


if __name__ == "__main__":
    show(measure())
