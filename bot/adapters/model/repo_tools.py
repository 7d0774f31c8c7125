"""Read-only tools over one commit of a mirror. A mistake is answered in words, so the model can try again."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache

from bot.adapters.git import GitError, Mirror

MAX_CHARACTERS = 20_000
MAX_LINE = 400
MAX_LISTED = 300
MAX_MATCHES_PER_FILE = 20


def _page(lines: Sequence[str], advice: Callable[[int], str]) -> str:
    """As many lines as fit. `advice` is given their number, and says how to see the others."""
    shown: list[str] = []
    room = MAX_CHARACTERS
    for line in lines:
        line = line if len(line) <= MAX_LINE else line[:MAX_LINE] + " […]"
        room -= len(line) + 1
        if room < 0:
            shown.append(f"[{len(lines) - len(shown)} more lines. {advice(len(shown))}]")
            break
        shown.append(line)
    return "\n".join(shown).encode(errors="replace").decode()


def _relative(path: str) -> str:
    return "/".join(part for part in path.replace("\0", "").split("/") if part not in ("", "."))


def repo_tools(mirror: Mirror, commit: str) -> list[Callable[..., str]]:
    paths = cache(lambda: list(mirror.files(commit)))

    def list_files(folder: str = "") -> str:
        """List the repository's files under a folder. A large folder is shown one level deep."""
        prefix = f"{_relative(folder)}/".lstrip("/")
        found = [path for path in paths() if path.startswith(prefix)]
        if len(found) > MAX_LISTED:
            children = Counter("".join(path.removeprefix(prefix).partition("/")[:2]) for path in found)
            found = [
                f"{prefix}{name} ({count} files)" if name.endswith("/") else prefix + name
                for name, count in children.items()
            ]
        return _page(found, lambda _: "Use search.") or f"There is no folder {folder!r}."

    def read_file(path: str, first_line: int = 1) -> str:
        """Read a file of the repository, with line numbers. A long file comes in pages."""
        content = mirror.read(commit, _relative(path))
        if content is None:
            return f"There is no file {path!r}."
        if b"\0" in content[:8000]:
            return f"{path} is binary ({len(content)} bytes)."
        lines = content.decode(errors="replace").removesuffix("\n").split("\n")
        first = max(first_line, 1)
        numbered = [f"{number}: {line.rstrip()}" for number, line in enumerate(lines[first - 1 :], first)]
        page = _page(numbered, lambda shown: f"Go on with first_line={first + shown}.")
        return page or f"{path} has only {len(lines)} lines."

    def search(pattern: str, path: str = "") -> str:
        """Find lines by extended regular expression, in the whole repository or under a path or glob."""
        options = ("-I", "-n", "-E", "--no-textconv", "-e", pattern.replace("\0", ""))
        try:
            found = mirror.git("grep", *options, commit, "--", _relative(path) or ".", ok=(0, 1))
        except GitError as error:
            return str(error)
        per_file: Counter[str] = Counter()
        lines = []
        for line in found.decode(errors="replace").split("\n")[:-1]:
            line = line.removeprefix(f"{commit}:")
            file = line.partition(":")[0]
            per_file[file] += 1
            if per_file[file] <= MAX_MATCHES_PER_FILE:
                lines.append(line)
            elif per_file[file] == MAX_MATCHES_PER_FILE + 1:
                lines.append(f"[{file} has more matches.]")
        return _page(lines, lambda _: "Narrow the pattern or the path.") or "No match."

    return [list_files, read_file, search]
