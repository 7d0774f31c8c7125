import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from bot.core.config import Arm, Budget, Config
from bot.core.errors import BadInput
from bot.core.formats.config import read_config
from tests.support.formats import SAVED_AS, json_values, words

FULL = """\
setup: [pip install -e .]      # a remark
gate:
  - pytest -q
approval: auto
outside_search: no
budget: {run_usd: 2.5, attempt_minutes: 0.5}
arms:
  - {name: claude, strategy: ralph, agent: claude-code, model: "anthropic:big"}
  - name: mine
    command: my-agent --yes
"""


def read(text, defaults=None):
    return read_config(text, "mab.yml", defaults)


def test_every_kind_of_value_is_read():
    assert read(FULL) == Config(
        setup=["pip install -e ."],
        gate=["pytest -q"],
        approval="auto",
        outside_search=False,
        budget=Budget(run_usd=2.5, attempt_minutes=0.5),
        arms=[
            Arm(name="claude", strategy="ralph", agent="claude-code", model="anthropic:big"),
            Arm(name="mine", command="my-agent --yes"),
        ],
    )


@pytest.mark.parametrize("text", ["", "# Nothing yet\n", "---\n", "budget:\n  # run_usd: 5\napproval:\n"])
def test_a_file_that_says_nothing_gives_the_defaults(text):
    assert read(text) == Config()


@pytest.mark.parametrize(
    "save",
    [
        *SAVED_AS,
        pytest.param(lambda text: text.replace(" ", "\xa0"), id="no-break-spaces"),
        pytest.param(lambda text: text.replace("approval: auto", "Approval: AUTO"), id="letter-case"),
        pytest.param(lambda text: text.replace("_", "-"), id="dashes"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(save):
    assert read(save(FULL)) == read(FULL)


def test_yaml_springs_no_surprises():
    config = read("gate: [true, 1.10]\nsetup: make\nbudget: {run_usd: 010}\narms: [{name: no, command: on}]")
    assert (config.gate, config.setup, config.budget.run_usd) == (["true", "1.10"], ["make"], 10)
    assert config.arms == [Arm(name="no", command="on")]


def test_an_empty_list_means_none_and_is_not_detection():
    assert (read("gate: []").gate, read("gate: []").setup) == ([], None)


def test_arms_can_share_keys_through_an_anchor():
    arms = read("arms:\n- &a {name: a, strategy: ralph}\n- {<<: *a, name: b}").arms
    assert [(arm.name, arm.strategy) for arm in arms] == [("a", "ralph"), ("b", "ralph")]


def test_a_repository_overrides_its_organisation_key_by_key():
    defaults = "approval: auto\ngate: [a, b]\nbudget: {run_usd: 3, month_usd: 30}"
    config = read("gate: [c]\nbudget: {run_usd: 5}", defaults)
    assert config == Config(approval="auto", gate=["c"], budget=Budget(run_usd=5, month_usd=30))


def test_a_mistake_in_the_organisations_file_is_not_blamed_on_the_repository():
    with pytest.raises(BadInput, match=r"^the organisation's mab\.yml, line 2: routing"):
        read("routing: race", "\nrouting: fast")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("aproval: auto", "line 2: aproval: unknown key; did you mean approval?"),
        ("run_usd: 5", "line 2: run_usd: unknown key here; it belongs under budget"),
        ("approval: never", "line 2: approval: should be 'required' or 'auto', not 'never'"),
        ("budget:\n  run_usd: 1,5", "line 3: budget.run_usd: should be a valid number, not '1,5'"),
        ("budget:\n  run_usd: 0", "line 3: budget.run_usd: should be greater than 0"),
        ("budget:\n  run_usd: inf", "line 3: budget.run_usd: should be a finite number"),
        ("budget:\n  attempt_minutes: 1:30", "line 3: budget.attempt_minutes: should be a valid number"),
        ("budget: 5", "line 2: budget: expected keys with values under it"),
        ("gate: [a]\nGate: [b]", "line 3: gate: already set on line 2"),
        ("gate: false", "line 2: gate: 'false' would run as a command; write [] for no commands"),
        ("gate:\n- ! grep TODO a", "line 3: YAML reads a leading ! as a tag"),
        ("gate:\n- echo a: b", "line 3: gate[0]: YAML reads `: ` as the end of a key"),
        ("arms: []", "line 2: arms: is empty"),
        ("arms:\n- {name: a, command: x}\n- {command: x}", "line 4: arms[1].name: is missing"),
        ("arms:\n- {name: a}", "line 3: arms[0]: the arm 'a' needs a strategy or a command"),
        ("arms:\n- {name: a b, command: x}", "line 3: arms[0].name: use up to 40"),
        ("arms: [{name: a, command: x}, {name: A, command: y}]", "line 2: arms: 2 arms are named 'a'"),
        ("judge_model: big", "line 2: judge_model: 'big' is not of the form provider:name"),
        ("budget:\n\trun_usd: 1", "line 3: not valid YAML"),
        ("gate: [a]\n---\ngate: [b]", "line 3: not valid YAML"),
        ("- gate", "line 2: expected lines of the form `key: value`"),
        ("gate: " + "[" * 5000, "line 2: nested deeper than the limit of 20"),
        ("gate: &a [*a]", "line 2: gate: expands past"),
        ("gate: &a {<<: *a}", "line 2: gate: expands past"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_is_named_with_its_line_and_key(text, message):
    with pytest.raises(BadInput) as error:
        read(f"# Settings\n{text}")
    assert str(error.value).startswith(f"mab.yml, {message}")


def test_a_file_that_is_or_expands_too_large_is_refused():
    bomb = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))
    with pytest.raises(BadInput, match="expands past 10,000 values"):
        read(bomb)
    with pytest.raises(BadInput, match="limit of 128 KB"):
        read("#" * 200_000)


@given(st.lists(words, max_size=3), st.floats(1e-9, 1e18), st.booleans())
def test_what_a_yaml_writer_saves_reads_back(gate, dollars, flow):
    config = Config(gate=gate, budget=Budget(run_usd=dollars))
    assert read(yaml.safe_dump(config.model_dump(), default_flow_style=flow)) == config


@given(st.sampled_from(list(Config.model_fields)), json_values)
def test_any_value_leaves_other_keys_alone_or_is_refused_by_line(key, value):
    try:
        config = read(yaml.safe_dump({key: value}))
    except BadInput as error:
        assert str(error).startswith("mab.yml, line ")
    else:
        assert config.model_dump(exclude={key}) == Config().model_dump(exclude={key})
