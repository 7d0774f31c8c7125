import json
import math
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.common import new_app, read_text
from bot.core.errors import BadInput
from bot.core.routing.recorded import read_outcomes
from bot.core.routing.replay import Tally, best_single, compare

app = new_app()


@app.command()
def main(
    file: Annotated[Path, typer.Argument(help="A CSV with instance_id, arm, resolved and cost_usd columns.")],
    arms: Annotated[str, typer.Option(metavar="A,B", help="The arms to choose among.")],
    false_pass: Annotated[
        float, typer.Option(metavar="P", help="The chance, 0 to 1, that a wrong patch passes the gates.")
    ],
    fix_value: Annotated[float, typer.Option(metavar="USD", help="What a right patch is worth.")] = 50,
    shuffles: Annotated[int, typer.Option(metavar="N", help="How many orders of the issues to play.")] = 20,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
    """Play the router on recorded outcomes, beside three simple rules. No model is called."""
    names = [name.strip() for name in arms.split(",") if name.strip()]
    if not names:
        raise BadInput("--arms needs at least one name")
    if not 0 <= false_pass <= 1:
        raise BadInput(f"--false-pass must be from 0 to 1, not {false_pass}")
    if not 0 < fix_value < math.inf:
        raise BadInput(f"--fix-value must be more than 0 dollars, not {fix_value}")
    if shuffles < 1:
        raise BadInput(f"--shuffles must be 1 or more, not {shuffles}")
    issues = read_outcomes(read_text(file), str(file), names)
    tallies = compare(issues, false_pass, fix_value, range(shuffles))
    if as_json:
        figures = {name: _figures(tally, fix_value) for name, tally in tallies.items()}
        figures["best_single"]["arm"] = best_single(issues)
        print(json.dumps(figures, indent=2))
        return
    labels = ["Router", "Threshold rule", "Race all", f"Best single ({best_single(issues)})"]
    width = max(map(len, labels))
    print(
        f"Issues: {len(issues)}, shuffles: {shuffles}, false pass: {false_pass:g}, fix value: ${fix_value:g}\n"
    )
    print(f"{'':{width}}  Resolved  Per resolved  Net per issue  Raced")
    for label, tally in zip(labels, tallies.values(), strict=True):
        cost = "-" if tally.cost_per_resolved is None else f"${tally.cost_per_resolved:.2f}"
        net, raced = f"${tally.net_value(fix_value):.2f}", tally.raced / tally.issues
        print(f"{label:{width}}  {tally.share:8.1%}  {cost:>12}  {net:>13}  {raced:5.0%}")


def _figures(tally: Tally, fix_value: float) -> dict[str, object]:
    return {
        "resolved": tally.share,
        "cost_per_resolved": tally.cost_per_resolved,
        "net_value": tally.net_value(fix_value),
        "raced": tally.raced / tally.issues,
    }
