"""The part of the map that matters to one task, as text for a prompt."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from math import log

from bot.core.archmap.model import ArchMap, folder_of, upwards

MAX_NEIGHBOURS = 8
MAX_GUESSES = 12
_WORD = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z])")
_COMMON = {"the", "and", "for", "with", "not", "when", "that", "this", "from", "test", "src", "init", "index"}


def slice_for(archmap: ArchMap, files: Iterable[str], text: str, budget_chars: int) -> str:
    """`files`, then files that `text` names or resembles, then their neighbours, while the budget lasts."""
    importers = defaultdict(list)
    for path, targets in archmap.imports.items():
        for target in targets:
            importers[target].append(path)
    likeness = _likeness(archmap, text)

    def ranked(paths: Iterable[str]) -> list[str]:
        return sorted(paths, key=lambda path: (-likeness[path], -len(importers[path]), path))

    def listed(label: str, paths: list[str]) -> str:
        more = f" and {len(paths) - MAX_NEIGHBOURS} more" if len(paths) > MAX_NEIGHBOURS else ""
        return f"\n  {label} {', '.join(map(_shown, ranked(paths)[:MAX_NEIGHBOURS]))}{more}" if paths else ""

    given = {file.removeprefix("./").rstrip("/") for file in files} - {""}
    chosen = ranked(given & archmap.imports.keys()) + ranked(_named(archmap, text))
    chosen += ranked(path for path in archmap.imports if not given.isdisjoint(upwards(folder_of(path))))
    chosen += ranked(path for path, score in likeness.items() if score)[:MAX_GUESSES]
    neighbours = {other for path in chosen for other in (*archmap.imports[path], *importers[path])}
    # With nothing to go on, the most imported files say the most.
    chosen += ranked(neighbours if chosen else archmap.imports)

    overview = _overview(archmap, budget_chars // 5)
    entries = [overview] if overview else []
    room = budget_chars - len(overview)
    for path in dict.fromkeys(chosen):
        entry = (
            _shown(path) + listed("imports", archmap.imports[path]) + listed("imported by", importers[path])
        )
        if len(entry) >= room:
            entries += [_shown(path)] if len(_shown(path)) < room else []
            break
        entries.append(entry)
        room -= len(entry) + 1
    return "\n".join(entries)


def _shown(path: str) -> str:
    return path if path.isprintable() else ascii(path)


def _words(text: str) -> set[str]:
    return {word.lower().removesuffix("s") for word in _WORD.findall(text) if word.lower() not in _COMMON}


def _likeness(archmap: ArchMap, text: str) -> defaultdict[str, float]:
    """A word that few paths share counts for more, and for twice as much in the file's own name."""
    wanted = _words(text) - {"test"}
    shared = {path: _words(path) & wanted for path in archmap.imports}
    uses = Counter(word for words in shared.values() for word in words)
    scores: defaultdict[str, float] = defaultdict(float)
    for path, words in shared.items():
        if words:
            own = _words(path.rpartition("/")[2])
            weight = sum(log(1 + len(shared) / uses[word]) * (1 + (word in own)) for word in sorted(words))
            scores[path] = weight / len(_words(path)) ** 0.5
    return scores


def _named(archmap: ArchMap, text: str) -> Iterator[str]:
    """Files that `text` gives by path, as in a traceback, or by dotted module name."""
    by_name = defaultdict(list)
    for path in archmap.imports:
        by_name[path.rpartition("/")[2]].append(f"/{path}")
    for mention in {word.strip(".") for word in re.findall(r"[\w./@-]+", text) if len(word) < 300}:
        modules = [module for module in upwards(mention.replace(".", "/")) if "/" in module]
        for option in [mention, *(f"{module}{end}" for module in modules for end in (".py", "/__init__.py"))]:
            paths = by_name.get(option.rpartition("/")[2], [])
            found = [path for path in paths if path.endswith(f"/{option}") or f"/{option}".endswith(path)]
            if 0 < len(found) <= 3:
                yield from (path[1:] for path in found)
                break


def _overview(archmap: ArchMap, budget_chars: int) -> str:
    sizes = Counter("/".join(folder_of(path).split("/")[:2]) or "." for path in archmap.imports)
    line = ""
    for folder, size in sizes.most_common():
        longer = f"{line + ',' if line else 'Source files by folder:'} {_shown(folder)} ({size})"
        if len(longer) > budget_chars:
            break
        line = longer
    return line
