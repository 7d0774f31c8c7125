"""Untrusted text in Markdown: it pings nobody, closes nothing, loads nothing and cannot break the layout."""

import re
from collections.abc import Iterable, Sequence

from bot.core.markdown import Style, fence_for, parse, rewrite, without_invisible

# GitHub takes 65,536 characters; the rest is room for our hidden marker.
MAX_BODY = 65_000
_JOINER = "\u2060"
_REFERENCE = re.compile(r"(@(?=\w)|#(?=\d)|\bGH-(?=\d)|:(?=//)|\bwww(?=\.))", re.IGNORECASE)
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|^[#>+=-]")
_TICK_BOX = re.compile(r"^( *- )\\\[([ xX])\\\] ", re.MULTILINE)
_OUR_MARKER = re.compile(r"<!--(?=\s*mab)")


def plain(text: str) -> str:
    """One line for a title or a commit message, where GitHub acts on references but shows no Markdown."""
    return _REFERENCE.sub(rf"\1{_JOINER}", " ".join(without_invisible(text).split()))


def _escape(text: str) -> str:
    text = _REFERENCE.sub(rf"\1{_JOINER}", without_invisible(text).replace("\n", " "))
    return _MARKUP.sub(r"\\\g<0>", text).replace("&", "&amp;").replace("<", "&lt;")


def _verbatim(text: str) -> str:
    return _OUR_MARKER.sub(f"<!{_JOINER}--", without_invisible(text))


def code(text: str) -> str:
    text = " ".join(_verbatim(text).split("\n")).strip() or " "
    fence = fence_for(text, 1)
    return f"{fence}{text}{fence}" if len(fence) == 1 else f"{fence} {text} {fence}"


def block(text: str, language: str = "") -> str:
    text = _verbatim(text).rstrip("\n")
    fence = fence_for(text, 3)
    return f"{fence}{language}\n{text}\n{fence}"


def inline(text: str) -> str:
    """One line, in which only code spans keep their meaning."""
    pieces = re.split(r"(?<!`)`([^`]+)`(?!`)", " ".join(text.split()))
    return "".join(code(piece) if index % 2 else _escape(piece) for index, piece in enumerate(pieces))


def prose(text: str, *, headings: bool = False) -> str:
    """Paragraphs, in which lists, tick boxes, emphasis and code keep their meaning."""

    def spaced_code(content: str) -> str:
        # Two spans that touch would be read as one longer fence.
        return f"{_JOINER}{code(content)}" if "`" in content or "<" in content else code(content)

    style = Style(
        text=_escape, code=spaced_code, block=block, html=_escape, image="(image)", headings=headings
    )
    return _TICK_BOX.sub(r"\1[\2] ", rewrite(parse(text), style)).strip()


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Cells are Markdown already: pass untrusted ones through `inline` or `code`."""

    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(re.sub(r"\\?\|", r"\\|", cell) for cell in cells) + " |"

    return "\n".join([line(header), "|" + "---|" * len(header), *map(line, rows)])


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def folded(summary: str, body: str) -> str:
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>" if body else ""


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def fit(sections: Iterable[str], rest: str = "") -> str:
    """Whole sections only, so that a body within GitHub's limit is still valid Markdown."""
    note = f"_Some detail is left out for length._ {rest}".strip()
    room = MAX_BODY - len(note)
    kept, dropped = [], False
    for section in filter(None, sections):
        size = len(section.encode("utf-16-le")) // 2 + 2
        if size <= room:
            kept.append(section)
            room -= size
        else:
            dropped = True
    return "\n\n".join([*kept, note] if dropped else kept)
