"""What a model makes of a request before any research."""

from typing import Literal

from pydantic import Field

from bot.core.base import Frozen


class Alternative(Frozen):
    option: str
    why_not: str


class Design(Frozen):
    title: str = Field(description="A commit subject for the change, in the repository's own convention.")
    summary: str = Field(description="What changes and how, in a few short paragraphs.")
    alternatives: list[Alternative] = []
    files: list[str] = Field([], description="The files that the change will touch.")
    size: Literal["trivial", "ordinary", "large"] = Field(
        "ordinary", description="trivial: a typo or a constant. large: a new subsystem or a wide change."
    )
    research_questions: list[str] = Field([], description="What must be checked before work starts.")
    outside_queries: list[str] = Field(
        [], description="Up to three keyword searches for prior art. Leave empty if none would help."
    )
    questions: list[str] = Field(
        [], description="Only if the request is too unclear to build: what the maintainer must answer."
    )
    several_features: bool = Field(
        False, description="The request holds several features or problems that each deserve a pull request."
    )

    def text(self) -> str:
        rejected = [f"- {each.option}: {each.why_not}" for each in self.alternatives]
        return "\n".join([self.summary, *(["", "Alternatives considered:"] if rejected else []), *rejected])
