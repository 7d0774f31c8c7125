"""Prompt templates. Text from people, repositories and models goes through the `quoted` filter."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from bot.core.markdown import fence_for


def quoted(text: str) -> str:
    """Fence `text` so that nothing inside it can end the fence."""
    fence = fence_for(text, 4)
    return f"{fence}\n{text}\n{fence}"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("prompts", ""), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["quoted"] = quoted
    return environment


def render(name: str, /, **values: object) -> str:
    return _environment().get_template(f"{name}.md.j2").render(values)
