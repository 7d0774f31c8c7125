import pytest

from bot.adapters.archmap import map_folder
from tests.support.repos import write_files


@pytest.fixture
def imports(tmp_path):
    """Write these files, and give the imports of those that have any."""

    def run(files):
        write_files(tmp_path / "project", files)
        archmap = map_folder(tmp_path / "project", tmp_path / "cache")
        return {path: targets for path, targets in archmap.imports.items() if targets}

    return run
