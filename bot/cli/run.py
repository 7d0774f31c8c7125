import json
import logging
import re
import signal
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from bot import logs
from bot.cli.common import new_app, read_text
from bot.cli.progress import Progress, print_markdown
from bot.core.design import Design
from bot.core.errors import BadInput
from bot.core.formats.config import read_config
from bot.core.formats.plan import read_plan
from bot.core.formats.prd import prd_problems, read_open_prd
from bot.core.markdown import visible_text
from bot.core.run import Request, Run
from bot.core.units import units_of
from bot.pipeline import local
from bot.pipeline.intake.starting import new_run
from bot.pipeline.routing import choose_route
from bot.pipeline.rules import check_means
from bot.pipeline.services import Services
from bot.render.result import result
from bot.settings import Settings, load

app = new_app()
MAX_REQUEST_CHARACTERS = 200_000


@app.command()
def run(
    repo: Annotated[Path, typer.Option(help="A git repository. The run starts from its checked-out commit.")],
    issue: Annotated[Path | None, typer.Option(help="The request. Its first line is the title.")] = None,
    design: Annotated[Path | None, typer.Option(help="A design; it goes with --prd.")] = None,
    prd: Annotated[Path | None, typer.Option(help="A PRD, such as tasks/prd.json.")] = None,
    plan: Annotated[Path | None, typer.Option(help="A plan, whose batches become the units.")] = None,
    config: Annotated[Path | None, typer.Option(help="In place of the repository's .github/mab.yml.")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the units and their routes, and spend nothing.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Do a run on a local repository. It leaves a new branch there, and touches nothing else."""
    sources = [path for path in (issue, design, plan) if path]
    if len(sources) != 1 or bool(design) != bool(prd):
        raise BadInput("give --issue FILE, or --design FILE with --prd FILE, or --plan FILE")
    written = read_text(sources[0])
    services = Services(load(Settings))
    logs.configure(services.redact, logging.WARNING)
    key, rules = local.pin(services, repo, read_config(read_text(config), str(config)) if config else None)
    request = new_run(key, Request(title=_title(written, sources[0])), written if issue else "")
    request.rules, request.supplied = rules, issue is None
    if design and prd:
        request.design = Design(title=request.request.title, summary=visible_text(written))
        request.prd = read_open_prd(read_text(prd), str(prd))
        if problems := prd_problems(request.prd):
            raise BadInput("\n".join(f"{prd}: {problem}" for problem in problems))
        request.plan = units_of(request.prd, services.mirror(key).files(rules.commit) if dry_run else None)
    elif plan:
        request.plan = read_plan(written, str(plan), services.mirror(key).files(rules.commit))
    if dry_run:
        _show_routes(services, request, as_json)
    else:
        check_means(rules, needs_model=not request.supplied)
        _carry_out(services, request, written, as_json, prd or plan)


def _title(written: str, source: Path) -> str:
    if len(written) > MAX_REQUEST_CHARACTERS:
        raise BadInput(f"{source}: longer than the limit of {MAX_REQUEST_CHARACTERS:,} characters")
    first = next(iter(visible_text(written).strip().splitlines()), "").lstrip("# ").strip()
    # A heading has become bold text.
    first = re.sub(r"^\*\*(.+)\*\*$", r"\1", first)
    if not first:
        raise BadInput(f"{source}: it is empty")
    return first[:200]


def _show_routes(services: Services, request: Run, as_json: bool) -> None:
    # Until a PRD is written, the unit's type is a guess: a change to code that exists.
    units = [(unit.title, unit.type) for unit in request.plan] or [(request.request.title, "refactoring")]
    routes = [
        {"title": title, "type": kind, **choose_route(services.database, request, kind, position)._asdict()}
        for position, (title, kind) in enumerate(units)
    ]
    rules = request.pinned
    if as_json:
        print(
            json.dumps(
                {
                    **result(request),
                    "outcome": "none",
                    "setup": rules.setup,
                    "gate": rules.gate,
                    "units": routes,
                }
            )
        )
        return
    print(f"From {rules.branch} at {rules.commit[:10]}, for at most ${request.cap_usd:,.2f}.")
    print(f"Set-up: {'; '.join(rules.setup) or 'none'}\nGate: {'; '.join(rules.gate) or 'none'}")
    for number, each in enumerate(routes, 1):
        print(f"Unit {number} ({each['type']}): {each['title']}\n  {each['reason']}")


def _carry_out(services: Services, request: Run, written: str, as_json: bool, criteria: Path | None) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with Progress(services.database) as progress, closing(local.drive(services, request, written)) as states:
        for state in states:
            progress.show(state)
    records = local.write_records(services, state)
    if as_json:
        print(services.redact(json.dumps({**result(state), "records": str(records)})))
    if state.bad_input:
        raise BadInput(f"{criteria}: {state.bad_input}" if criteria and state.baseline else state.bad_input)
    print_markdown(services.redact(state.message), to_stderr=as_json)
    typer.echo(f"Records: {records}" + (f"\nBranch: {state.branch}" if state.shipment else ""), err=as_json)
    local.learn(services, state)
    if not state.shipment:
        raise typer.Exit(1)
