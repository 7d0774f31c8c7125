from pathlib import Path
from typing import Annotated

import typer

from bot.cli.common import new_app, read_text
from bot.core.formats.prd import prd_problems, read_prd
from bot.core.units import units_of

app = new_app()


@app.callback()
def main() -> None:
    """Check a PRD file."""


@app.command()
def check(file: Annotated[Path, typer.Argument(help="A PRD, such as tasks/prd.json.")]) -> None:
    """Show the work units of a PRD, or its problems (exit 1). Nothing is run."""
    prd = read_prd(read_text(file), str(file))
    if problems := prd_problems(prd):
        typer.echo("\n".join(f"{file}: {problem}" for problem in problems), err=True)
        raise typer.Exit(1)
    for number, unit in enumerate(units_of(prd), 1):
        print(f"Unit {number} ({unit.type})")
        for task in unit.tasks:
            after = f" (after {', '.join(task.blocked_by)})" if task.blocked_by else ""
            print(f"  Task {task.id}: {task.title}{after}")
            for line in [*task.criteria, *(test.command for test in prd.tests if test.task == task.id)]:
                print(f"    $ {line}")
