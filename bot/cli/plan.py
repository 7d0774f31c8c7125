import json
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.common import new_app, read_text
from bot.core.formats.plan import read_plan

app = new_app()


@app.callback()
def main() -> None:
    """Check a plan file."""


@app.command()
def check(
    file: Annotated[Path, typer.Argument(help="A Markdown plan with headings such as '## Batch 1: Title'.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print the batches as JSON.")] = False,
) -> None:
    """Show the batches of a plan and the criteria that each gets. Nothing is run."""
    units = read_plan(read_text(file), str(file))
    if as_json:
        batches = [
            {
                "title": unit.title,
                "type": unit.type,
                "criteria": [line for task in unit.tasks for line in task.criteria],
                "tasks": [
                    task.model_dump(include={"id", "title", "files", "criteria"}) for task in unit.tasks
                ],
            }
            for unit in units
        ]
        print(json.dumps({"batches": batches}, indent=2))
        return
    for number, unit in enumerate(units, 1):
        print(f"Batch {number}: {unit.title} ({unit.type})")
        for task in unit.tasks:
            print(f"  Task {task.id}: {task.title}")
            for line in task.criteria:
                print(f"    $ {line}")
        if not any(task.criteria for task in unit.tasks):
            print("  No criteria: this batch has no `Run:` line that is expected to pass.")
