"""The `mab` program. A command's module is imported only when that command runs."""

import gc
import io
import sys
from importlib import import_module

from bot.core.errors import BadInput, Fault, Refused

# Each name is a module of this package that has an `app`: Typer's, or a function called the same way.
COMMANDS = {
    "serve": "Run the web process and a worker together.",
    "web": "Run the web process alone.",
    "worker": "Run a worker alone.",
    "migrate": "Bring the database up to date.",
    "demo": "Watch a whole run against a local GitHub stand-in and a scripted model.",
    "run": "Do a run on a local repository.",
    "map": "Print a repository's architecture map as JSON.",
    "research": "Apply the research gate to a file.",
    "prd": "Check a PRD file.",
    "plan": "Check a plan file.",
    "lessons": "List lessons, check files against them, or find similar ones.",
    "replay": "Play the router on recorded outcomes.",
    "status": "Count deliveries and runs.",
    "doctor": "Check the installation, and say how to fix it.",
    "import": "Read strategy-perf.json or mab-lessons.json.",
    "export": "Write strategy-perf.json and mab-lessons.json.",
    "backup": "Write the database to one file.",
    "restore": "Fill an empty database from a backup.",
}


def _usage() -> str:
    rows = "\n".join(f"  {name:<9} {text}" for name, text in COMMANDS.items())
    return f"Usage: mab COMMAND [ARGS]...\n\nCommands:\n{rows}\n\nFor its options: mab COMMAND --help"


def main() -> None:
    name, *args = sys.argv[1:] or ["--help"]
    if name in ("--help", "-h"):
        print(_usage())
        return
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # The terminal may not be UTF-8.
    try:
        if name not in COMMANDS:
            raise BadInput(f"there is no command {name!r}.\n\n{_usage()}")
        # Imports make little garbage, and looking for it, then and at exit, takes a third of start-up.
        gc.disable()
        module = import_module(f"bot.cli.{'import_' if name == 'import' else name}")
        gc.freeze()
        gc.enable()
        module.app(args=args, prog_name=f"mab {name}")
    except (BadInput, Refused, Fault) as error:
        print(f"mab: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, BadInput) else 1)
