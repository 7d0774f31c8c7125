"""The parts that several events share. Each model holds only the fields that we use."""

from typing import Any

from pydantic import BaseModel

from bot.core.commands import Command


class Identified(BaseModel):
    id: int


class Account(BaseModel):
    login: str
    type: str = "User"


class Label(BaseModel):
    name: str


class Issue(BaseModel):
    number: int
    title: str = ""
    body: str | None = None
    labels: list[Label] = []
    comments: int = 0
    updated_at: str = ""
    pull_request: dict[str, Any] | None = None

    def as_it_stands(self) -> dict[str, object]:
        """It travels with a command that starts a run, so that a later edit cannot change the request."""
        text = self.body or ""
        return {"title": self.title, "issue_text": text, "at": self.updated_at, "comments": self.comments}


class Ref(BaseModel):
    ref: str


class Pull(BaseModel):
    number: int
    head: Ref


class Comment(Identified):
    body: str | None = None


class Event(BaseModel):
    action: str = ""
    installation: Identified | None = None
    repository: Identified | None = None
    sender: Account | None = None

    @property
    def from_person(self) -> bool:
        return self.sender is not None and self.sender.type != "Bot"

    def command(self, kind: str, **facts: object) -> Command:
        origin = {
            "installation": self.installation and self.installation.id,
            "repo": self.repository.id if self.repository else 0,
            "sender": self.sender.login if self.sender else "",
        }
        return Command.model_validate({"kind": kind, **origin, **facts})
