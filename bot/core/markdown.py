"""Markdown from people and models, reduced to what a reader of the rendered page would see."""

import html
import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

MAX_EMPHASIS = 10
_HIDDEN_HTML = re.compile(r"<!--.*?(?:-->|\Z)|<\?.*?(?:\?>|\Z)|<!\[CDATA\[.*?(?:\]\]>|\Z)", re.DOTALL)
_TAG = re.compile(r"""<[!/]?[A-Za-z](?:"[^"]*"|'[^']*'|[^>])*+>?""")
_TYPE_ARGUMENT = re.compile(r"<[A-Z][a-z]{0,9}>")
_IMAGE_SOURCE = re.compile(r"""<img\b[^<>]{0,500}?\bsrc=["']([^"']+)""", re.IGNORECASE)
_BLANK_LOOKING = re.compile("[\u034f\u115f\u1160\u3164\uffa0\ufe00-\ufe0f\U000e0000-\U000e0fff]")
_UNUSUAL = re.compile(r"[^\t\n -~]")


class Style(NamedTuple):
    """How to write each kind of content out again."""

    text: Callable[[str], str]
    code: Callable[[str], str]
    block: Callable[[str], str]
    html: Callable[[str], str]
    image: str
    # Otherwise they become bold text, which cannot pass for a heading of ours.
    headings: bool = False


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark").enable("table")


def parse(markdown: str) -> SyntaxTreeNode:
    tokens = _parser().parse(markdown)
    _limit_emphasis(tokens)
    return SyntaxTreeNode(tokens)


@cache
def _block_parser() -> MarkdownIt:
    return MarkdownIt("commonmark").disable("inline")


def outline(markdown: str) -> list[tuple[str, range]]:
    """The HTML tag and the lines of each top-level block. It is quick enough for the web process."""
    tokens = _block_parser().parse(markdown)
    return [(token.tag, range(*token.map)) for token in tokens if token.level == 0 and token.map]


def _limit_emphasis(tokens: list[Token]) -> None:
    """The parser limits every other kind of nesting. Past the limit, the text stays and its emphasis goes."""
    depth, kept = 0, []
    for token in tokens:
        _limit_emphasis(token.children or [])
        step = token.nesting if token.tag in ("em", "strong") else 0
        if not step or max(depth, depth + step) <= MAX_EMPHASIS:
            kept.append(token)
        depth += step
    tokens[:] = kept


def without_invisible(text: str) -> str:
    def visible(match: re.Match[str]) -> str:
        return "" if unicodedata.category(match[0]) in ("Cc", "Cf", "Cs") else match[0]

    return _BLANK_LOOKING.sub("", _UNUSUAL.sub(visible, text))


def fence_for(text: str, shortest: int) -> str:
    """A run of backticks that nothing in `text` can close."""
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])


def rewrite(node: SyntaxTreeNode, style: Style) -> str:
    def inner(separator: str = "") -> str:
        return separator.join(rewrite(child, style) for child in node.children)

    match node.type:
        case "text":
            return style.text(node.content)
        case "code_inline":
            return style.code(node.content)
        case "fence" | "code_block":
            return style.block(node.content.rstrip("\n"))
        case "html_block" | "html_inline":
            return style.html(node.content)
        case "softbreak" | "hardbreak":
            return "\n"
        case "image":
            return style.image
        case "link":
            address = style.code(str(node.attrs["href"]))
            return address if node.markup == "autolink" else f"{inner()} ({address})"
        case "em" | "strong":
            return f"{node.markup}{inner()}{node.markup}"
        case "heading":
            return f"{'#' * int(node.tag[1])} {inner()}" if style.headings else f"**{inner()}**"
        case "blockquote":
            return "> " + inner("\n\n").replace("\n", "\n> ")
        case "list_item":
            bullet = f"{node.info}. " if node.info else "- "
            return bullet + inner("\n").replace("\n", "\n" + " " * len(bullet))
        case "tr":
            return inner(" · ")
        case "bullet_list" | "ordered_list" | "table" | "thead" | "tbody":
            return inner("\n")
        case "root":
            return inner("\n\n")
        case _:
            return inner()


def _html_text(markup: str) -> str:
    # `List<String>` is HTML to GitHub, but its writer meant a type.
    if _TYPE_ARGUMENT.fullmatch(markup):
        return markup
    return html.unescape(_TAG.sub("", _HIDDEN_HTML.sub("", markup)))


def _fenced(text: str) -> str:
    fence = fence_for(text, 3)
    return f"{fence}\n{text}\n{fence}"


def visible_text(markdown: str) -> str:
    """What the maintainer saw: no HTML comments, alt text, titles, attributes or invisible characters."""
    style = Style(text=str, code="`{}`".format, block=_fenced, html=_html_text, image="[image]")
    return without_invisible(rewrite(parse(markdown), style)).strip()


def image_addresses(markdown: str) -> Iterator[str]:
    for node in parse(markdown).walk():
        if node.type == "image":
            yield str(node.attrs["src"])
        elif node.type in ("html_block", "html_inline"):
            yield from _IMAGE_SOURCE.findall(_HIDDEN_HTML.sub("", node.content))
