"""Which files and repositories a lesson is about."""

import re
from collections.abc import Collection

from bot.core.lessons.model import Lesson

# A language that is not listed goes by its file extension: go, java, sql, html.
_OTHER_NAMES = {
    "python": "py pyi",
    "javascript": "js jsx mjs cjs",
    "typescript": "ts tsx mts cts",
    "shell": "sh bash zsh bats",
    "go": "golang",
    "rust": "rs",
    "ruby": "rb",
    "kotlin": "kt kts",
    "csharp": "cs c#",
    "c": "h",
    "cpp": "cc cxx hpp c++",
    "yaml": "yml",
    "markdown": "md",
}
_LANGUAGES = {name: language for language, names in _OTHER_NAMES.items() for name in names.split()}
_SCOPE_TAGS = re.compile(r"^##[ \t]+scope[ \t]+tags(.*?)(?:^#|\Z)", re.I | re.M | re.S)


def _language(name: str) -> str:
    return _LANGUAGES.get(name, name)


def language_of(path: str) -> str:
    return _language(path.rpartition("/")[2].rpartition(".")[2].lower())


def declared_tags(claude_md: str) -> frozenset[str]:
    """The tags under `## Scope Tags`, which is where toolkit users describe a repository."""
    section = _SCOPE_TAGS.search(claude_md)
    text = section[1].lower() if section else ""
    return frozenset(re.findall(r"\b(?:language|framework|domain|project):[\w.+#-]+", text))


def applies(lesson: Lesson, languages: Collection[str], tags: Collection[str]) -> bool:
    """Whether a lesson is about files in these languages, in a repository with these tags."""
    if languages and not any(name == "all" or _language(name) in languages for name in lesson.languages):
        return False
    return any(_holds(tag, languages, tags) for tag in lesson.scope)


def _holds(tag: str, languages: Collection[str], tags: Collection[str]) -> bool:
    kind, _, name = tag.partition(":")
    if kind == "universal" or tag in tags:
        return True
    if kind == "language" and languages:
        return _language(name) in languages
    # A repository that declares no tags has ruled nothing out.
    return not tags
