import json
from typing import Annotated

import typer

from bot.adapters.store import inbox, queue, runs
from bot.adapters.store.database import open_database
from bot.cli.common import new_app
from bot.settings import Settings, load

app = new_app()


@app.command()
def status(as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False) -> None:
    """Count the stored deliveries, and the runs in each state."""
    with open_database(load(Settings).database).read() as connection:
        stored, pending = inbox.tally(connection)
        states = runs.count_by_state(connection)
        parked = queue.parked(connection)
    if as_json:
        print(json.dumps({"deliveries": {"stored": stored, "pending": pending}, "runs": states}))
        return
    print(f"Deliveries: {stored} stored, {pending} pending")
    print("Runs: " + (", ".join(f"{number} {state}" for state, number in sorted(states.items())) or "none"))
    for kind, run, error in parked:
        print(f"Parked: {kind}{f' of run {run}' if run else ''}: {error!r}")
