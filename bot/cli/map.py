"""This command uses argparse: on a small repository, Typer's start-up would take longer than the map."""

import json
from argparse import ArgumentParser
from datetime import UTC, datetime
from pathlib import Path

from bot.adapters.archmap import map_folder
from bot.folders import data_dir

_ABOUT = "Print which file imports which, for Python, JavaScript, TypeScript, Go and shell. Nothing is run."


def app(args: list[str], prog_name: str) -> None:
    parser = ArgumentParser(prog=prog_name, description=_ABOUT)
    parser.add_argument("folder", type=Path, metavar="DIR", help="A git checkout or a plain folder.")
    parser.add_argument("--json", action="store_true", help="Accepted, as elsewhere; the map is always JSON.")
    archmap = map_folder(parser.parse_args(args).folder, data_dir() / "maps")
    record = {
        "generated_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "modules": [module._asdict() for module in archmap.modules()],
        "imports": archmap.imports,
    }
    print(json.dumps(record))
