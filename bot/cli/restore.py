from pathlib import Path

from bot.adapters.store import backup
from bot.adapters.store.database import Database
from bot.cli.common import new_app
from bot.settings import Settings, load

app = new_app()


@app.command()
def restore(file: Path) -> None:
    """Fill an empty database, SQLite or PostgreSQL, from a FILE that `mab backup` wrote."""
    print(f"Restored {backup.restore(file, Database(load(Settings).database))} rows from {file}.")
