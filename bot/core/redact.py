"""Find and hide credentials in text. RE2 keeps the time linear whatever the text holds."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import re2

HIDDEN = "[redacted]"
SHORTEST_KNOWN_SECRET = 8

_KEY_HEADER = r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_KEY_FOOTER = r"-----END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_LINE_BREAK = r"(?:\s|\\[rn])"
_KEY_MATERIAL = r"[A-Za-z0-9+/=]{16,}"
# The lines of a key may be escaped, quoted, or marked as in a diff; and its end may be cut off.
_KEY_BLOCK = (
    rf"{_KEY_HEADER}(?:(?:{_LINE_BREAK}|[\"',+>#-])*(?:{_KEY_MATERIAL}|(?:Proc-Type|DEK-Info|Version): \S+))*"
    rf"(?:[^\n]{{0,40}}\n?[^\n]{{0,40}}\n?[^\n]{{0,40}}?{_KEY_FOOTER})?"
)
# A header in the middle of a line of code, with no key after it, is a parser's constant.
_KEY_START = (
    rf"^\s*{_KEY_HEADER}\s*$|(?:\"\"\"|'''|`){_KEY_HEADER}\s*$|{_KEY_HEADER}{_LINE_BREAK}*{_KEY_MATERIAL}"
)
_TOKENS = {
    "GitHub token": r"gh[pousr]_[A-Za-z0-9]{36,}|ghs_[\w.-]{36,}|github_pat_\w{50,}",
    "GitLab token": r"glpat-[\w-]{20,}",
    "Anthropic key": r"sk-ant-[a-z]+\d\d-[\w-]{20,}",
    "OpenAI key": r"sk-(?:proj|svcacct|admin)-[\w-]{20,}|sk-[A-Za-z0-9]{32,}",
    "OpenRouter key": r"sk-or-v1-[0-9a-f]{32,}",
    "AWS access key": r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    "Google API key": r"AIza[\w-]{35}",
    "Slack token": r"xox[abeprs]-\d[A-Za-z0-9-]{20,}",
    "Slack webhook": r"hooks\.slack\.com/services/T\w+/B\w+/\w{20,}",
    "Stripe key": r"[sr]k_live_[A-Za-z0-9]{20,}",
    "SendGrid key": r"SG\.[\w-]{22}\.[\w-]{43}",
    "npm token": r"npm_[A-Za-z0-9]{36}\b",
    "PyPI token": r"pypi-AgE[\w-]{50,}",
    "Hugging Face token": r"hf_[A-Za-z]{34}\b",
}
# Hidden in output, but too common in honest fixtures to fail a gate.
_SIGNED_TOKEN = r"eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}"
_URL_PASSWORD = r"(://[^\s/:@]*:)[^\s/@]{3,}@"
_PLACEHOLDER = r"(?i)example|x{8}|0{12}|your[_-]|placeholder"
# In JSON, URLs and coloured output, a token can follow an escape that ends in a letter or digit.
_WORD_START = r"(\b|_|\\[nrt]|%[0-9A-F]{2}|\[[0-9;]*m)"
_ANY_TOKEN = "|".join(_TOKENS.values())


@cache
def _compiled(pattern: str) -> Any:
    options = re2.Options()
    options.longest_match = True
    return re2.compile(pattern, options)


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _without_tokens(text: str, pattern: str) -> str:
    return str(_compiled(f"{_WORD_START}(?:{pattern})").sub(lambda match: match[1] + HIDDEN, text))


def redact_keys(text: str, known_secrets: Iterable[str] = ()) -> str:
    """For tasks and patches, which must still work: what is common in fixtures stays."""
    for secret in sorted(known_secrets, key=len, reverse=True):
        if len(secret) >= SHORTEST_KNOWN_SECRET:
            text = text.replace(secret, HIDDEN)
    return _without_tokens(_compiled(_KEY_BLOCK).sub(HIDDEN, _encodable(text)), _ANY_TOKEN)


def redact(text: str, known_secrets: Iterable[str] = ()) -> str:
    """`text` without well-known kinds of credential, and without the given ones."""
    text = _without_tokens(redact_keys(text, known_secrets), _SIGNED_TOKEN)
    return str(_compiled(_URL_PASSWORD).sub(lambda match: f"{match[1]}{HIDDEN}@", text))


def find_secrets(line: str) -> list[str]:
    """The kinds of credential in one line, such as "GitHub token". Obvious placeholders do not count."""
    line = _encodable(line)
    kinds = ["private key"] if _compiled(_KEY_START).search(line) else []
    for match in _compiled(f"{_WORD_START}({_ANY_TOKEN})").finditer(line):
        if not _compiled(_PLACEHOLDER).search(match[2]):
            kinds += [kind for kind, pattern in _TOKENS.items() if _compiled(pattern).match(match[2])]
    return list(dict.fromkeys(kinds))
