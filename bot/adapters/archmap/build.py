"""Maps a commit or a folder, parsing only the blobs that the cache has not seen."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from bot.adapters.archmap.cache import Cache
from bot.adapters.archmap.folder import Folder, list_files
from bot.adapters.git import Mirror
from bot.core.archmap import ArchMap
from bot.core.archmap.resolve import is_manifest, resolve
from bot.core.archmap.scan import MAX_SOURCE_BYTES, VERSION, Scan, language_of, scan
from bot.core.errors import BadInput

MAX_CACHED_BLOBS = 500_000
MAX_CACHED_MAPS = 100
_BLOBS_AT_ONCE = 250
_INSTALLED = re.compile(r"(?:^|/)(?:node_modules|site-packages|__pycache__|\.venv|\.tox)/")


def map_commit(mirror: Mirror, commit: str, cache_dir: Path) -> ArchMap:
    maps = Cache(cache_dir / f"maps-{VERSION}.sqlite", MAX_CACHED_MAPS)
    tree = mirror.tree(commit)
    if known := maps.get([tree]):
        return ArchMap(known[tree])
    files = mirror.files(commit)
    blobs = {
        path: entry.blob for path, entry in files.items() if entry.mode.startswith("100") and _matters(path)
    }

    def read(paths: list[str]) -> Iterator[bytes]:
        for start in range(0, len(paths), _BLOBS_AT_ONCE):
            names = [blobs[path] for path in paths[start : start + _BLOBS_AT_ONCE]]
            sizes = mirror.git(
                "cat-file", "--batch-check=%(objectsize)", stdin="\n".join(names).encode()
            ).split()
            small = [name for name, size in zip(names, sizes, strict=True) if int(size) <= MAX_SOURCE_BYTES]
            contents = dict(zip(small, mirror.blobs(small), strict=True))
            yield from (contents.get(name) or b"" for name in names)

    archmap = _build(blobs, read, cache_dir, top_name="")
    maps.put({tree: archmap.imports})
    return archmap


def map_folder(top: Path, cache_dir: Path) -> ArchMap:
    """The files as they are now, committed or not."""
    if not top.is_dir():
        raise BadInput(f"{top}: not a folder")
    folder = Folder(top)
    blobs = {
        path: hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()
        for path in filter(_matters, list_files(top))
        if (content := folder.read(path)) is not None
    }
    return _build(
        blobs, lambda paths: (folder.read(path) or b"" for path in paths), cache_dir, top.resolve().name
    )


def _matters(path: str) -> bool:
    return bool(language_of(path) or is_manifest(path)) and not _INSTALLED.search(path)


def _build(
    blobs: Mapping[str, str], read: Callable[[list[str]], Iterable[bytes]], cache_dir: Path, top_name: str
) -> ArchMap:
    cache = Cache(cache_dir / f"imports-{VERSION}.sqlite", MAX_CACHED_BLOBS)
    languages = {path: language for path in blobs if (language := language_of(path))}
    keys = {path: f"{language}:{blobs[path]}" for path, language in languages.items()}
    known = cache.get(keys.values())
    unseen = list({key: path for path, key in keys.items() if key not in known}.values())
    fresh = {keys[path]: scan(languages[path], text) for path, text in zip(unseen, read(unseen), strict=True)}
    cache.put(fresh)
    known |= fresh
    manifests = list(filter(is_manifest, blobs))
    scans = {path: Scan(*known[key]) for path, key in keys.items()}
    return resolve(scans, dict(zip(manifests, read(manifests), strict=True)), top_name)
