"""A run in the terminal: its timeline as it grows and, under that, what each arm is doing now."""

import re
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from bot.adapters.store import runs
from bot.adapters.store.database import Database
from bot.core.run import Run
from bot.render.messages import PROGRESS

_FOLDED = re.compile(r"<details>.*</details>|</?sub>", re.DOTALL)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def _harmless(text: str) -> str:
    """An agent's output must not drive the terminal."""
    return _CONTROL.sub("", text)


def print_markdown(text: str, *, to_stderr: bool = False) -> None:
    from rich.markdown import Markdown

    Console(stderr=to_stderr).print(Markdown(_harmless(_FOLDED.sub("", text))))


class Progress:
    def __init__(self, database: Database) -> None:
        self._database, self._shown = database, 0
        self._console = Console(stderr=True, highlight=False)
        self._live = Live(console=self._console, transient=True, auto_refresh=self._console.is_terminal)
        self._spinner = Spinner("dots")

    def __enter__(self) -> Self:
        self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def show(self, run: Run) -> None:
        watching = self._console.is_terminal and run.state == "attempting"
        with self._database.read() as connection:
            events = runs.timeline(connection, run.id)
            tails = runs.artifacts_under(connection, run.id, "live/") if watching else {}
        for at, text in events[self._shown :]:
            self._console.print(Text(f"{at - events[0][0]:5.0f} s  {_harmless(text)}"), soft_wrap=True)
        self._shown = len(events)
        table = Table.grid(padding=(0, 1))
        table.add_row(self._spinner, Text(PROGRESS[run.state], "bold"))
        for arm, tail in sorted(tails.items()):
            last = _harmless(tail.decode(errors="replace").rstrip().rpartition("\n")[2])
            table.add_row("", Text(f"{arm}: {last}", "dim", no_wrap=True, overflow="ellipsis"))
        self._live.update(table)
