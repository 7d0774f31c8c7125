"""The life of a lesson. A run calls only what is named here; the rest happens in jobs beside it."""

from bot.pipeline.lessons.collecting import of_verdict, record
from bot.pipeline.lessons.using import annotations, for_brief, for_judge, freeze, gate_results

__all__ = ["annotations", "for_brief", "for_judge", "freeze", "gate_results", "of_verdict", "record"]
