from bot.adapters.store.database import Database
from bot.cli.common import new_app
from bot.settings import Settings, load

app = new_app()


@app.command()
def migrate() -> None:
    """Bring the database up to this release's schema."""
    database = Database(load(Settings).database)
    database.migrate()
    print(f"The database is at revision {database.revision()}.")
