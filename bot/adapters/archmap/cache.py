"""Results by content hash. A cache that cannot be read or written only costs time."""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any


class Cache:
    def __init__(self, path: Path, max_rows: int) -> None:
        self.path = path
        self.max_rows = max_rows

    def _connect(self) -> sqlite3.Connection:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        return sqlite3.connect(self.path, timeout=2)

    def get(self, keys: Iterable[str]) -> dict[str, Any]:
        query = "SELECT key, value FROM cache WHERE key IN (SELECT value FROM json_each(?))"
        with suppress(OSError, ValueError, sqlite3.Error), closing(self._connect()) as db:
            return {key: json.loads(value) for key, value in db.execute(query, [json.dumps(list(keys))])}
        return {}

    def put(self, values: Mapping[str, Any]) -> None:
        if not values:
            return
        rows = [(key, json.dumps(value)) for key, value in values.items()]
        with suppress(OSError, sqlite3.Error), closing(self._connect()) as db, db:
            db.execute("CREATE TABLE IF NOT EXISTS cache (key TEXT PRIMARY KEY, value TEXT)")
            db.executemany("INSERT OR REPLACE INTO cache VALUES (?, ?)", rows)
            db.execute("DELETE FROM cache WHERE rowid <= (SELECT max(rowid) FROM cache) - ?", [self.max_rows])
