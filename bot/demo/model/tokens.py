"""Token counts for scripted replies, with a prompt cache that follows the providers' published rules."""

import hashlib
from itertools import accumulate
from typing import NamedTuple

from bot.demo.model.script import Conversation, Part

CHARACTERS_PER_TOKEN = 4
IMAGE_TOKENS = 1000
SHORTEST_CACHED = 1024
AUTOMATIC_STEP = 128
LOOKBACK_BLOCKS = 20


class Tokens(NamedTuple):
    """`input` includes those read from the cache and written to it."""

    input: int
    output: int
    cache_read: int
    cache_write: int


def _count(text: str) -> int:
    return len(text) // CHARACTERS_PER_TOKEN + 1


class PromptCache:
    """Anthropic stores a prefix only where a block is marked; OpenAI stores every prefix, at no charge."""

    def __init__(self) -> None:
        self._prefixes: set[bytes] = set()

    def count(self, conversation: Conversation, reply: list[Part], *, automatic: bool) -> Tokens:
        blocks = conversation.blocks
        lengths = list(accumulate(IMAGE_TOKENS if block.image else _count(block.text) for block in blocks))
        digest = hashlib.sha256(conversation.model.encode())
        prefixes = []
        for block in blocks:
            digest.update(repr((block.role, block.text)).encode())
            prefixes.append(digest.digest())
        marks = [
            index
            for index, block in enumerate(blocks)
            if (automatic or block.cache_mark) and lengths[index] >= SHORTEST_CACHED
        ]
        reachable = {index for mark in marks for index in range(max(mark - LOOKBACK_BLOCKS, 0), mark + 1)}
        read = max((lengths[index] for index in reachable if prefixes[index] in self._prefixes), default=0)
        self._prefixes.update(prefixes[mark] for mark in marks)
        output = sum(_count(repr(part)) for part in reply)
        if automatic:
            return Tokens(lengths[-1], output, read - read % AUTOMATIC_STEP, 0)
        return Tokens(lengths[-1], output, read, lengths[marks[-1]] - read if marks else 0)
