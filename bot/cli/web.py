import gc

from bot.adapters.store.database import open_database
from bot.cli import serving
from bot.cli.common import new_app
from bot.settings import require
from bot.web.app import create_app

app = new_app()


@app.command()
def web(port: serving.Port = serving.DEFAULT_PORT, host: serving.Host = serving.DEFAULT_HOST) -> None:
    """Take webhooks and serve the dashboard. The work is left to `mab worker`."""
    settings = serving.start_up()
    require(settings.missing("webhook_secret"))
    database = open_database(settings.database)
    if settings.broker_url.startswith("memory:"):
        # That broker reaches no other process, so the workers find the work by polling.
        site = create_app(settings, database, lambda: None)
    else:
        from bot.adapters.broker import Broker

        site = create_app(settings, database, Broker(settings.broker_url).wake)
    # The collector would otherwise walk every loaded module again and again.
    gc.freeze()
    serving.serve_http(site, serving.listen(host, port))
