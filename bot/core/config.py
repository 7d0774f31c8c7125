"""What a repository can set in `.github/mab.yml`."""

from collections import Counter
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from bot.core.base import Frozen


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _listed(value: object) -> object:
    if not isinstance(value, str):
        return value
    if value.strip().lower() in ("false", "no", "none", "off"):
        raise ValueError(f"{value!r} would run as a command; write [] for no commands")
    return [value]


def _not_blank(line: str) -> str:
    if not line.strip():
        raise ValueError("the command is empty")
    return line


def _names_provider(model: str) -> str:
    provider, _, name = model.partition(":")
    if not provider or not name or model.split() != [model]:
        raise ValueError(f"{model!r} is not of the form provider:name")
    return model


_ANY_CASE = BeforeValidator(_lower)
ShellLine = Annotated[str, AfterValidator(_not_blank)]
ShellLines = Annotated[list[ShellLine], BeforeValidator(_listed, json_schema_input_type=list[str] | str)]
ModelName = Annotated[str, AfterValidator(_names_provider)]


class Section(Frozen):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Arm(Section):
    """A strategy, an agent and a model; or any program, as a command."""

    model_config = ConfigDict(
        json_schema_extra={"anyOf": [{"required": ["strategy"]}, {"required": ["command"]}]}
    )

    name: str = Field(
        pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,39}$",
        description="The name that statistics are kept under: up to 40 ASCII letters, digits, . _ and -.",
    )
    strategy: Annotated[Literal["superpowers", "ralph"], _ANY_CASE] | None = Field(
        None, description="superpowers plans, then works test-first; ralph loops until the criteria pass."
    )
    agent: Annotated[Literal["built-in", "claude-code", "codex"], _ANY_CASE] = Field(
        "built-in", description="The agent that follows the strategy: built-in, claude-code or codex."
    )
    model: ModelName | None = Field(None, description="provider:name. The operator's model when absent.")
    command: ShellLine | None = Field(
        None, description="A shell line that runs in the clone, with the prompt on standard input."
    )

    @model_validator(mode="after")
    def _has_one_way_to_work(self) -> Self:
        if self.strategy is None and self.command is None:
            raise ValueError(f"the arm {self.name!r} needs a strategy or a command")
        if self.command is not None and self.agent != "built-in":
            raise ValueError(f"the arm {self.name!r} has both an agent and a command; keep one")
        return self


class Budget(Section):
    """Caps on spend and time. The operator's own limits still hold."""

    run_usd: float = Field(10, gt=0, description="Dollars for one run.")
    month_usd: float = Field(100, gt=0, description="Dollars for this repository in a calendar month.")
    attempt_minutes: float = Field(30, gt=0, description="Minutes for one attempt.")
    attempt_usd: float | None = Field(
        None, gt=0, description="Dollars for one attempt. A share of run_usd when absent."
    )
    attempt_turns: int = Field(120, gt=0, description="Model calls for one attempt.")


class LessonOptions(Section):
    """How lessons are shared and promoted."""

    upstream: str | None = Field(None, description="The repository, as owner/name, of community lessons.")
    promote_after: int = Field(3, ge=1, description="A lesson is promoted once this many issues taught it.")
    withheld_share: float = Field(
        0.1, ge=0, le=1, description="The share of runs that go without unreviewed lessons, for comparison."
    )


class Config(Section):
    """The settings of mab-bot for one repository. Every key is optional."""

    model_config = ConfigDict(
        title=".github/mab.yml", json_schema_extra={"$schema": "https://json-schema.org/draft/2020-12/schema"}
    )

    setup: ShellLines | None = Field(
        None, description="Shell lines that install dependencies. Detected when absent; [] for none."
    )
    gate: ShellLines | None = Field(
        None, description="Shell lines that every candidate must pass. Detected when absent; [] for none."
    )
    image: str | None = Field(None, description="The container image, where the sandbox is a container.")
    approval: Annotated[Literal["required", "auto"], _ANY_CASE] = Field(
        "required", description="required makes attempts wait for /mab approve; auto does not."
    )
    routing: Annotated[Literal["auto", "race"], _ANY_CASE] = Field(
        "auto", description="auto lets the router choose the arms; with race, every run competes."
    )
    fix_value_usd: float = Field(
        50, gt=0, description="What a resolved issue is worth. The router weighs cost against it."
    )
    budget: Budget = Budget()
    arms: list[Arm] | None = Field(
        None, min_length=1, description="The arms that may attempt. superpowers and ralph when absent."
    )
    judge_model: ModelName | None = Field(
        None, description="The judge's model, as provider:name. The operator's model when absent."
    )
    outside_search: bool | None = Field(
        None, description="true lets research search GitHub and the web. When absent, public repositories do."
    )
    records: Annotated[Literal["branch", "pull-request"], _ANY_CASE] = Field(
        "branch", description="Where records go: branch (mab/records), or pull-request."
    )
    lessons: LessonOptions = LessonOptions()

    @field_validator("arms")
    @classmethod
    def _names_differ(cls, arms: list[Arm] | None) -> list[Arm] | None:
        for name, count in Counter(arm.name.lower() for arm in arms or []).items():
            if count > 1:
                raise ValueError(f"{count} arms are named {name!r}")
        return arms
