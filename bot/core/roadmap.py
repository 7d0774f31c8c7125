"""A request of several features, each of which becomes an issue of its own."""

from typing import Literal, Self

from pydantic import Field, model_validator

from bot.core.base import Frozen
from bot.core.graph import dependency_problems

MAX_FEATURES = 10
FeatureState = Literal["waiting", "started", "merged", "closed"]


class Feature(Frozen):
    number: int = Field(ge=1, description="Its rank: 1 comes first.")
    title: str = Field(min_length=1)
    description: str = Field("", description="Enough to stand alone as an issue.")
    depends_on: list[int] = Field([], description="The numbers of the features that must merge first.")
    effort: Literal["S", "M", "L"] = "M"
    value: str = Field("", description="Why it has this rank.")
    issue: int | None = Field(None, description="Leave this out: it is set when the issue is filed.")
    state: FeatureState = Field("waiting", description="Leave this out.")


class Roadmap(Frozen):
    theme: str
    scope: str = ""
    features: list[Feature] = Field(min_length=1, max_length=MAX_FEATURES)
    decisions: list[str] = Field([], description="Each as `decision: reason`.")
    out_of_scope: list[str] = Field([], description="Each as `item: why it waits`.")

    @model_validator(mode="after")
    def _can_be_finished(self) -> Self:
        needs = [(str(feature.number), list(map(str, feature.depends_on))) for feature in self.features]
        if problems := dependency_problems("feature", needs):
            raise ValueError("; ".join(problems))
        return self

    def ranked(self) -> list[Feature]:
        return sorted(self.features, key=lambda feature: feature.number)

    def ready(self) -> list[Feature]:
        """The waiting features whose dependencies have all merged."""
        merged = {feature.number for feature in self.features if feature.state == "merged"}
        return [f for f in self.ranked() if f.state == "waiting" and merged.issuperset(f.depends_on)]

    def with_feature(self, number: int, state: FeatureState, issue: int | None = None) -> Self:
        """A copy in which one feature has this state, and this issue if one is given."""
        features = [
            f.model_copy(update={"state": state, "issue": issue or f.issue}) if f.number == number else f
            for f in self.features
        ]
        return self.model_copy(update={"features": features})
