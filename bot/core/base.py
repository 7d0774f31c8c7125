from typing import Literal

from pydantic import BaseModel, ConfigDict

UnitType = Literal["new-file", "refactoring", "integration", "test-only"]


class Frozen(BaseModel):
    """A value. Its schema is built on first use, which keeps the quick commands quick."""

    model_config = ConfigDict(frozen=True, defer_build=True)
