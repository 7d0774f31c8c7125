"""This command uses argparse: Typer builds pydantic validators, which would double its start-up time."""

import sys
from argparse import ArgumentParser
from pathlib import Path

from bot.cli.common import read_text
from bot.core.formats.research import read_research
from bot.core.research import blockers, warnings_for

_GATE = "Exit 0 if the research clears, 1 if a finding blocks, and 2 if the file is not research."


def app(args: list[str], prog_name: str) -> None:
    parser = ArgumentParser(prog=prog_name, description="Apply the research gate to a file.")
    gate = parser.add_subparsers(required=True).add_parser("gate", help=_GATE, description=_GATE)
    gate.add_argument("file", type=Path, metavar="FILE", help="Such as tasks/research-login.json.")
    gate.add_argument("--force", action="store_true", help="Override blocking findings.")
    options = parser.parse_args(args)
    research = read_research(read_text(options.file), str(options.file))
    for issue in warnings_for(research, []):
        if not issue.blocks:
            print(f"Warning: {issue.summary}")
    blocking = blockers(research)
    for number, finding in blocking:
        print(f"Blocker {number}: {finding.summary}")
    if not blocking:
        print("The gate is clear.")
    elif options.force:
        print(f"The gate is overridden, with {len(blocking)} unresolved.")
    else:
        print('The gate is blocked. Mark each blocker "resolved": true, or override with --force.')
        sys.exit(1)
