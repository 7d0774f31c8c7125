#!/usr/bin/env python3
"""pip-declared LIST... -- ARGUMENT...: pip install, plus those lists of pyproject.toml as it is now.

A LIST is `dependencies`, `extra:NAME` or `group:NAME`. It runs under the project's Python, which may be old.
"""

import importlib
import os
import sys
from pathlib import Path

toml = importlib.import_module("tomllib" if sys.version_info[:2] > (3, 10) else "pip._vendor.tomli")
pyproject = toml.loads(Path("pyproject.toml").read_text(encoding="utf-8-sig"))
project = pyproject.get("project", {})
tables = {"extra": project.get("optional-dependencies", {}), "group": pyproject.get("dependency-groups", {})}
end = sys.argv.index("--")
lists, arguments = sys.argv[1:end], sys.argv[end + 1 :]
for each in lists:
    kind, _, name = each.partition(":")
    for item in tables[kind].get(name, []) if name else project.get(kind, []):
        if isinstance(item, str):
            arguments.append(item)
        elif (included := f"group:{item['include-group']}") not in lists:
            lists.append(included)
if arguments:
    os.execvp("pip", ["pip", "install", *arguments])
