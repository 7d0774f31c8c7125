import ast
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.core.archmap.scan import scan

SHOP = dict.fromkeys(["__init__.py", "tax.py", "json.py", "cart/__init__.py", "cart/item.py"], "")


@pytest.mark.parametrize("root", ["", "src/", "services/shop/src/"])
@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import shop.tax as tax", ["tax.py"]),
        ("from shop import tax, VERSION", ["__init__.py", "tax.py"]),
        ("from . import item", ["cart/item.py"]),
        ("from ..tax import (\n  rate,\n)", ["tax.py"]),
        ("from .. import *", ["__init__.py"]),
        ("class A: ...\ndef late():\n  import shop.tax\ndef other(): ...", ["tax.py"]),
        ("import json, requests\nfrom ...... import tax", []),
        ('# import shop.tax\n"""\nimport shop.tax\ndef f(): ...\n"""', []),
        ("def broken(:\nimport shop.tax\nx = [\nfrom . import item\n", ["cart/item.py", "tax.py"]),
        (b"\xef\xbb\xbfimport shop.tax\r\n# caf\xe9\r\n", ["tax.py"]),
    ],
)
def test_python(imports, root, source, expected):
    files = {f"{root}shop/{path}": text for path, text in (SHOP | {"cart/view.py": source}).items()}
    found = imports(files).get(f"{root}shop/cart/view.py", [])
    assert found == [f"{root}shop/{path}" for path in expected]


def test_python_tests_and_scripts_find_the_package_and_their_neighbours(imports):
    files = {
        "src/shop/__init__.py": "",
        "tests/test_shop.py": "import shop, helpers",
        "tests/helpers.py": "",
        "bin/report": "#!/usr/bin/env python3\nimport shop\n",
        "LICENSE": "import shop",
    }
    assert imports(files) == {
        "bin/report": ["src/shop/__init__.py"],
        "tests/test_shop.py": ["src/shop/__init__.py", "tests/helpers.py"],
    }


def test_a_python_package_can_be_mapped_from_its_own_folder(imports):
    assert imports({"__init__.py": "from project import tax", "tax.py": ""}) == {"__init__.py": ["tax.py"]}


PIECES = [
    "import a.b as c, d",
    "from ..e import (f as g,\n    h)",
    "from i \\\n  import *",
    "def f():\n    from . import j",
    "class C:\n    x = 'import k'",
    'text = """\nimport l\ndef f(): pass\n"""',
    "# import m",
    "@d\ndef g(): reimport = 1",
    "x = 1; import n",
    "try:\n    import o\nexcept ImportError:\n    pass",
]


@given(st.lists(st.sampled_from(PIECES), max_size=8).map("\n".join))
def test_the_scan_finds_what_pythons_own_parser_finds(source):
    expected = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            module = getattr(node, "module", None)
            prefix = "." * getattr(node, "level", 0) + (f"{module}." if module else "")
            expected |= {prefix + alias.name for alias in node.names}
    assert set(scan("python", source.encode()).names) == expected


WEB = {
    "tsconfig.json": '{"extends": "./tsconfig.base", /* all of it */ "include": ["src/**/*"],}',
    "tsconfig.base.json": '{"compilerOptions": {"baseUrl": "src", "paths": {"@/*": ["./*"]}}} // shared',
    "package.json": json.dumps({"imports": {"#tax": "./src/tax.ts"}}),
    "packages/ui/package.json": json.dumps({"name": "@shop/ui", "exports": {".": "./dist/index.js"}}),
    "packages/ui/src/index.ts": "",
    "src/tax.ts": "",
    "src/old.js": "",
    "src/cart/index.tsx": "",
}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import { rate } from './tax'", "src/tax.ts"),
        ("import type { Rate } from './tax.js'", "src/tax.ts"),
        ("export * from './cart'", "src/cart/index.tsx"),
        ("import '@/cart'", "src/cart/index.tsx"),
        ("import tax from 'tax'", "src/tax.ts"),
        ("import tax from '#tax'", "src/tax.ts"),
        ("import ui from '@shop/ui'", "packages/ui/src/index.ts"),
        ("const f = () => import(/* lazy */ './cart')", "src/cart/index.tsx"),
        ("const old = require('./old')", "src/old.js"),
        ("import old = require('./old')", "src/old.js"),
        ('/// <reference path="tax.ts" />', "src/tax.ts"),
        ("function broken( {\nimport './tax'\n", "src/tax.ts"),
        ("import 'react'\n// import './tax'\nconst a = \"require('./old')\"\nimport(`./${a}`)", None),
    ],
)
def test_typescript(imports, source, expected):
    assert imports(WEB | {"src/app.ts": source}) == ({"src/app.ts": [expected]} if expected else {})


@pytest.mark.parametrize("tsconfig", ["{", "[]", '{"extends": "./tsconfig.json"}', '{"compilerOptions": 1}'])
def test_a_broken_tsconfig_costs_only_its_aliases(imports, tsconfig):
    files = {"tsconfig.json": tsconfig, "a.jsx": "import '@/c'; import B from './b'; <B />", "b.js": ""}
    assert imports(files) == {"a.jsx": ["b.js"]}


def test_a_go_import_leads_to_each_file_of_the_package_but_its_tests(imports):
    files = {
        "api/go.mod": "module example.test/shop\n",
        "api/main.go": 'package main\nimport (\n"fmt"\nt "example.test/shop/tax"\n//"example.test/shop/x"\n)',
        **dict.fromkeys(["api/tax/a.go", "api/tax/b.go", "api/tax/a_test.go", "api/x/x.go"], "package p"),
    }
    assert imports(files) == {"api/main.go": ["api/tax/a.go", "api/tax/b.go"]}


@pytest.mark.parametrize(
    ("source", "found"),
    [
        ("source lib/log.sh", True),
        ('. "$(dirname "$0")/lib/log.sh"', True),
        ('source "${LIB}/log.sh"', True),
        ("bash -e scripts/lib/log.sh", True),
        ("./lib/log.sh now", True),
        ("# source lib/log.sh\necho source lib/log.sh\ncat <<E\nsource lib/log.sh\nE\n", False),
    ],
)
def test_shell(imports, source, found):
    files = {"scripts/run": f"#!/bin/sh\n{source}\n", "scripts/lib/log.sh": ""}
    assert imports(files) == ({"scripts/run": ["scripts/lib/log.sh"]} if found else {})
