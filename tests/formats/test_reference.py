"""The manual and the schema say what the code does."""

import json
import re
from pathlib import Path

import jsonschema
import pytest
import yaml

from bot.core.config import Arm, Budget, Config, LessonOptions
from bot.core.errors import BadInput
from bot.core.formats.config import read_config
from bot.settings import Settings
from tests.support.repos import mab

DOCS = Path(__file__).parents[2] / "docs"
SECTIONS = {"": Config, "budget.": Budget, "arms[].": Arm, "lessons.": LessonOptions}


def page(name):
    return (DOCS / name).read_text(encoding="utf-8")


def examples(name, language):
    found = re.findall(rf"(?ms)^```{language}\n(.*?)^```$", page(name))
    assert found
    return found


def row(key, field):
    default = "required" if field.is_required() else "" if field.default is None else f"`{field.default}`"
    return f"| `{key}` | {default} | {field.description} |"


def key_rows():
    return [
        row(prefix + name, field)
        for prefix, model in SECTIONS.items()
        for name, field in model.model_fields.items()
        if field.annotation not in SECTIONS.values()
    ]


def test_the_reference_has_every_key_with_its_default_and_meaning():
    assert {model.__name__ for model in SECTIONS.values()} == {"Config", *Config.model_json_schema()["$defs"]}
    assert re.findall(r"(?m)^\| `[a-z].*", page("configuration.md")) == key_rows()


def test_the_operators_limits_are_listed_with_their_defaults():
    listed = dict(re.findall(r"(?m)^\| `MAB_(\w+)` \| `(.*?)` \|", page("configuration.md")))
    limits = ("month_usd", "max_run_usd", "max_attempt_minutes")
    assert listed == {name.upper(): str(Settings.model_fields[name].default) for name in limits}


def test_the_schema_file_is_current():
    assert json.loads(page("mab.schema.json")) == Config.model_json_schema(), "see docs/configuration.md"


def test_the_examples_pass_both_the_reader_and_an_editor():
    for text in examples("configuration.md", "yaml"):
        assert read_config(text, "mab.yml") != Config()
        jsonschema.validate(yaml.safe_load(text), json.loads(page("mab.schema.json")))


@pytest.mark.parametrize("text", ["aproval: auto", "routing: x", "budget: {run_usd: 0}", "arms: [{name: a}]"])
def test_an_editor_marks_what_the_reader_refuses(text):
    with pytest.raises(BadInput):
        read_config(text, "mab.yml")
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load(text), json.loads(page("mab.schema.json")))


def test_the_example_files_give_the_output_that_is_shown(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sessions = re.findall(
        r"(?ms)^```(?:json|markdown)\n(.*?)^```\n\n```console\n\$ mab (.*?)\n(.*?)^```$", page("files.md")
    )
    assert [command.split()[0] for _, command, _ in sessions] == ["research", "prd", "plan"]
    for content, command, output in sessions:
        Path(command.split()[-1]).write_text(content, encoding="utf-8")
        assert mab(*command.split()).stdout == output
