import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.core.redact import find_secrets, redact

# Put together here, so that no scanner takes this file for a leak.
NOISE = "aB3dE5fG7hJ9kL2mN4pQ6rS8tU1vW0yZ" * 3
TOKENS = {
    "ghp_" + NOISE[:36]: "GitHub token",
    f"ghs_1234_{NOISE}.{NOISE}-{NOISE}": "GitHub token",
    f"ghs_{NOISE}.{NOISE}": "GitHub token",
    "sk-ant-api03-" + NOISE: "Anthropic key",
    "sk-proj-" + NOISE: "OpenAI key",
    "AKIA" + NOISE[:16].upper(): "AWS access key",
    "npm_" + NOISE[:36]: "npm token",
}
HEADER, FOOTER = (f"-----{edge} RSA PRIVATE KEY-----" for edge in ("BEGIN", "END"))
KEY = f"{HEADER}\n{NOISE[:64]}\n{NOISE[:64]}\nq1w2==\n{FOOTER}"


@pytest.mark.parametrize("token", TOKENS)
@pytest.mark.parametrize("line", ['key = "{}"', "a\\n{} b", "\x1b[31m{}\x1b[0m", "?token%3D{}&b"])
def test_a_token_is_found_and_hidden_whole(token, line):
    assert find_secrets(line.format(token)) == [TOKENS[token]]
    assert redact(line.format(token)) == line.format("[redacted]")


@pytest.mark.parametrize(
    "key", [KEY, json.dumps(KEY), KEY.replace("\n", "\r\n"), KEY.replace("\n", "\n+"), KEY[:90]]
)
def test_a_private_key_is_hidden_however_it_is_written(key):
    hidden = redact(f"before\n{key}\nafter")
    assert NOISE[:12] not in hidden and "q1w2" not in hidden
    assert hidden.startswith("before\n") and hidden.endswith("\nafter")
    assert find_secrets(key.split("\n")[0]) == ["private key"]


@pytest.mark.parametrize(
    "line",
    [
        "AKIA" + "IOSFODNN7EXAMPLE",
        "ghp_" + "x" * 36,
        f'if text.startswith("{HEADER}"):',
        "task-" + NOISE,
        'class="sk-fading-circle sk-circle-bounce-delay-animation"',
        "commit 2114976a0b9e4c1d8f3a5b6c7d8e9f0a1b2c3d4e",
    ],
)
def test_honest_code_raises_no_alarm(line):
    assert find_secrets(line) == []


def test_known_secrets_and_passwords_in_addresses_are_hidden():
    text = "hunter2hunter2 at https://me:letmein@host.test/x, none at http://host.test:80/@me"
    expected = "[redacted] at https://me:[redacted]@host.test/x, none at http://host.test:80/@me"
    assert redact(text, ["hunter2hunter2", "", "none"]) == expected


@given(st.text(), st.sampled_from(list(TOKENS)), st.text(st.characters()))
def test_no_surroundings_save_a_token(before, token, after):
    assert token not in redact(f"{before} {token} {after}")


@given(st.text(st.characters(codec="utf-8", exclude_characters="@")))
def test_other_text_is_unchanged(text):
    assert redact(text) == text
