import logging
import signal
import time

from bot.adapters.broker import Broker
from bot.adapters.store.database import DatabaseDown
from bot.cli import serving
from bot.cli.common import new_app
from bot.pipeline.services import Services
from bot.settings import Settings
from bot.worker import Worker

app = new_app()
log = logging.getLogger(__name__)


@app.command()
def worker() -> None:
    """Do the work that `mab web` has stored. SIGTERM drains it."""
    settings = serving.start_up()
    serving.require_for_work(settings)
    working = Worker(_services(settings), Broker(settings.broker_url))
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: working.stop())
    working.run()


def _services(settings: Settings) -> Services:
    """A worker that starts during an outage waits, as those that were running do."""
    while True:
        try:
            return Services(settings)
        except DatabaseDown as error:
            log.warning("waiting, since %s", error)
            time.sleep(2)
