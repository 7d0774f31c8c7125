from bot.adapters.store.database import open_database
from bot.adapters.store.spend import Cap, Meter, bill


def meter(folder, cap_usd=100):
    """A real meter on a new database."""
    database = open_database(f"sqlite:///{folder}/meter.db")
    return Meter(database, [Cap("attempt", "1", cap_usd)], repo="1", step="attempt", run=1, attempt=1)


def billed(meter):
    """Every call through `meter`, added up as one Usage."""
    with meter.database.read() as connection:
        return bill(connection, meter.run)
