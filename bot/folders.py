"""Apart from the settings, so that a command that only needs a cache starts without pydantic."""

import os
from pathlib import Path


def data_dir() -> Path:
    return Path(os.environ.get("MAB_DATA_DIR") or Path.home() / ".local/share/mab-bot")
