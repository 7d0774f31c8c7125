"""Reads a roadmap: Markdown with one table of features, or one for each phase."""

import re
from typing import Any, get_args

from markdown_it.tree import SyntaxTreeNode
from pydantic import ValidationError

from bot.core.errors import BadInput
from bot.core.formats.pasted import as_seen
from bot.core.formats.place import complaint
from bot.core.markdown import parse, without_invisible
from bot.core.roadmap import MAX_FEATURES, FeatureState, Roadmap

_COLUMNS = {
    "no": "#",
    "no.": "#",
    "depends on": "dependencies",
    "complexity": "effort",
    "value": "value signal",
}
_EFFORTS = dict.fromkeys(("s", "small", "simple", "trivial", "low"), "S") | dict.fromkeys(
    ("l", "xl", "large", "complex", "high"), "L"
)
_LISTS = {"decision log": "decisions", "out of scope": "out_of_scope"}


def read_roadmap(text: str, name: str) -> Roadmap | None:
    """None unless the text has a table with the columns #, Feature, and Depends On or Dependencies."""
    found: dict[str, Any] = {"theme": "", "features": [], "decisions": [], "out_of_scope": []}
    heading = ""
    for block in parse(as_seen(text)).children:
        if block.type == "heading":
            heading = _plain(block)
            found["theme"] = found["theme"] or re.sub(r"(?i)^roadmap\s*[:—–-]\s*", "", heading)
        elif block.type == "table":
            found["features"] += _features(block, name)
        elif block.type == "bullet_list" and heading.lower() in _LISTS:
            found[_LISTS[heading.lower()]] += map(_plain, block.children)
        elif block.type == "paragraph" and (scope := re.search(r"(?im)^scope:(.*)", _plain(block))):
            found.setdefault("scope", scope[1].strip())
    if not found["features"]:
        return None
    if (count := len(found["features"])) > MAX_FEATURES:
        raise BadInput(f"{name}: the roadmap has {count} features, and the limit is {MAX_FEATURES}")
    try:
        return Roadmap.model_validate(found | {"theme": found["theme"] or "Roadmap"})
    except ValidationError as error:
        raise BadInput(f"{name}: {error.errors()[0]['msg'].removeprefix('Value error, ')}") from error


def _plain(node: SyntaxTreeNode) -> str:
    """Only what the page shows, since that is what the maintainer agreed to."""
    return without_invisible(_words(node)).strip()


def _words(node: SyntaxTreeNode) -> str:
    match node.type:
        case "text" | "code_inline":
            return node.content
        case "softbreak" | "hardbreak":
            return "\n"
        case "image":
            return ""
        case _:
            return "".join(map(_words, node.children))


def _features(table: SyntaxTreeNode, name: str) -> list[dict[str, Any]]:
    header, *rows = (row for section in table.children for row in section.children)
    columns = [_COLUMNS.get(title := _plain(cell).lower(), title) for cell in header.children]
    if not {"#", "feature", "dependencies"} <= set(columns):
        return []
    return [
        _feature(dict(zip(columns, cells, strict=True)), name, row.map[0] + 1 if row.map else 1)
        for row in rows
        if any(cells := [_plain(cell) for cell in row.children])
    ]


def _feature(row: dict[str, str], name: str, line: int) -> dict[str, Any]:
    def bad(column: str, expected: str) -> BadInput:
        return BadInput(complaint(name, line, (column,), f"expected {expected}, not {row[column][:60]!r}"))

    if not (number := re.fullmatch(r"#?([1-9][0-9]{0,5})\.?", row["#"])):
        raise bad("#", "the feature's number")
    if not row["feature"]:
        raise bad("feature", "its name")
    needs = re.sub(r"(?i)^(none|n/a|[—–-]*)$", "", row["dependencies"])
    if not re.fullmatch(r"([#,;&+\s]|and|[0-9]{1,6}\b)*", needs):
        raise bad("dependencies", "`none` or numbers such as `#2, #3`")
    issue = re.search(r"[0-9]{1,9}", row.get("issue", ""))
    state = row.get("state", "").lower()
    return {
        "number": number[1],
        "title": row["feature"],
        "description": row.get("description", ""),
        "depends_on": re.findall(r"[0-9]+", needs),
        "effort": _EFFORTS.get(row.get("effort", "").lower(), "M"),
        "value": row.get("value signal", ""),
        "issue": issue[0] if issue else None,
        "state": state if state in get_args(FeatureState) else "waiting",
    }
