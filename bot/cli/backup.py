from pathlib import Path

from bot.adapters.store.backup import write
from bot.adapters.store.database import Database, open_database
from bot.cli.common import new_app
from bot.core.errors import BadInput
from bot.settings import Settings, load

app = new_app()


@app.command()
def backup(file: Path) -> None:
    """Write the database, as it is at one moment, to a new FILE. The App may be running."""
    url = load(Settings).database
    # A mistyped MAB_DATA_DIR must not pass for a good backup of nothing.
    if (stored := Database(url).file) and not stored.exists():
        raise BadInput(f"{stored}: there is no database to back up")
    print(f"Wrote {write(open_database(url), file)} rows to {file}.")
