import pytest

from bot.core.errors import BadInput
from bot.core.formats.roadmap import read_roadmap
from tests.support.formats import SAVED_AS

SEED = """\
# Roadmap: Shop
**Date:** 2026-02-21
**Scope:** From basket to receipt

## Features (priority order)
| # | Feature | Depends On | Effort | Value Signal |
|---|---------|-----------|--------|-------------|
| 1 | Basket | — | S | All else needs it |
| 2 | Payment | #1 | L | Income |
| 3 | Receipt | #1, #2 | M | The law |

## Decision Log
- Cards only: simpler

## Out of Scope
- Refunds: later
"""
TOOLKIT = """\
# Roadmap: Shop

### Phase 1: Start
| # | Feature | Complexity | Risk | Dependencies |
|---|---------|-----------|------|-------------|
| 1 | Basket | simple | low | none |

### Phase 2: Money
| # | Feature | Complexity | Risk | Dependencies |
|---|---------|-----------|------|-------------|
| 2 | Payment | complex | high | #1 |
| 3 | Receipt | moderate | low | #1, #2 |
"""


@pytest.mark.parametrize("text", [SEED, TOOLKIT])
def test_both_shapes_give_the_same_features(text):
    roadmap = read_roadmap(text, "roadmap.md")
    assert roadmap.theme == "Shop"
    assert [(f.number, f.title, f.depends_on, f.effort) for f in roadmap.features] == [
        (1, "Basket", [], "S"),
        (2, "Payment", [1], "L"),
        (3, "Receipt", [1, 2], "M"),
    ]


def test_scope_and_decisions_are_kept():
    roadmap = read_roadmap(SEED, "roadmap.md")
    assert roadmap.scope == "From basket to receipt"
    assert (roadmap.decisions, roadmap.out_of_scope) == (["Cards only: simpler"], ["Refunds: later"])


@pytest.mark.parametrize("save", [*SAVED_AS, lambda text: text.replace(" ", "\xa0")])
def test_a_file_reads_the_same_however_it_was_saved(save):
    assert read_roadmap(save(SEED), "roadmap.md") == read_roadmap(SEED, "roadmap.md")


@pytest.mark.parametrize(
    "hidden",
    [
        "![CANARY](x)",
        "[![*CANARY* `CANARY`](x)](y 'CANARY')",
        "<img alt=CANARY><!-- CANARY -->",
        "".join(chr(0xE0000 + ord(letter)) for letter in "CANARY"),
        "\u202e\u200d\xad\ufe0f\u3164",
        "&#x202E;&#xE0043;",
    ],
)
@pytest.mark.parametrize("word", ["Shop", "to receipt", "Payment", "Income", "simpler", "later"])
def test_what_the_page_does_not_show_is_not_read(word, hidden):
    assert read_roadmap(SEED.replace(word, word + hidden), "roadmap.md") == read_roadmap(SEED, "roadmap.md")


@pytest.mark.parametrize("text", ["", "| # | Feature |\n|-|-|\n| 1 | a |", f"```\n{SEED}```"])
def test_an_ordinary_issue_is_no_roadmap(text):
    assert read_roadmap(text, "the issue") is None


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("| #1 |", "| Basket |", ", line 9: dependencies: expected `none` or numbers"),
        ("| 2 |", "| two |", ", line 9: #: expected the feature's number, not 'two'"),
        ("| Payment |", "| |", ", line 9: feature: expected its name"),
        ("| #1 |", "| #7 |", ": feature 2 depends on 7, which is unknown"),
        ("| — |", "| #2 |", ": features wait for each other in a cycle"),
        ("| 3 |", "| 1 |", ": duplicate id: 2 features have the id 1"),
        (
            "| 3 |",
            "| 4 | More | none |\n" * 8 + "| 3 |",
            ": the roadmap has 11 features, and the limit is 10",
        ),
    ],
)
def test_a_roadmap_that_cannot_be_followed_is_refused(old, new, message):
    with pytest.raises(BadInput) as error:
        read_roadmap(SEED.replace(old, new), "roadmap.md")
    assert str(error.value).startswith(f"roadmap.md{message}")


def test_a_feature_is_ready_only_when_what_it_needs_has_merged():
    roadmap = read_roadmap(SEED, "roadmap.md")
    states = ("waiting", "started", "closed", "merged")
    ready = [[f.number for f in roadmap.with_feature(1, state).ready()] for state in states]
    assert ready == [[1], [], [], [2]]
