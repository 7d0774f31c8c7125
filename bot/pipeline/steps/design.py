"""A short design, or questions, or a roadmap when the request holds several features."""

import base64
import json

from bot.core.design import Design
from bot.core.formats.roadmap import read_roadmap
from bot.core.roadmap import Roadmap
from bot.pipeline import flow, paperwork
from bot.pipeline.briefing import architecture, refuse_pointers
from bot.pipeline.context import RunContext
from bot.pipeline.transaction import Change, Commit
from bot.render import asks

MAX_QUESTION_ROUNDS = 3


def perform(ctx: RunContext, research_again: bool = False) -> Commit:
    """With `research_again`, a design that has changed does not pass on the old findings."""
    run = ctx.run
    may_split = run.request.roadmap_run is None and not run.request.research_only
    if may_split and not run.guidance:
        written = read_roadmap(ctx.artifact("request.md").decode(), "the issue")
        if written and len(written.features) > 1:
            return _propose(written)
    screenshots = [
        (base64.b64decode(data), kind) for data, kind in json.loads(ctx.artifact("screenshots") or "[]")
    ]
    values = {"architecture": architecture(ctx, run.design.files if run.design else [])}
    design = ctx.ask("design", Design, values, tools=ctx.tools, images=screenshots).value
    refuse_pointers(run.pinned, design.files)
    if design.several_features and may_split and not design.questions:
        roadmap = ctx.ask("roadmap", Roadmap, {"design": design}, tools=ctx.tools).value
        if len(roadmap.features) > 1:
            return _propose(roadmap)

    def commit(change: Change) -> None:
        run = change.run
        outdated = research_again and design != run.design
        run.design, run.roadmap = design, None
        if design.questions:
            run.question_rounds += 1
            if run.question_rounds > MAX_QUESTION_ROUNDS:
                change.fail(asks.still_unclear(run))
            else:
                change.ask("needs-answers", asks.questions(run))
            return
        change.file_records(paperwork.design(run))
        if run.research is None or outdated:
            change.enter("researching")
            change.then("research")
        else:
            flow.after_research(change)

    return commit


def _propose(roadmap: Roadmap) -> Commit:
    # Only we set issue numbers and states, whatever a model or an issue's author wrote.
    features = [each.model_copy(update={"issue": None, "state": "waiting"}) for each in roadmap.features]

    def commit(change: Change) -> None:
        change.run.roadmap = roadmap.model_copy(update={"features": features})
        change.file_records(paperwork.roadmap(change.run))
        change.ask("needs-roadmap-approval", asks.roadmap(change.run))

    return commit
