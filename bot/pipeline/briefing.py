"""What prompts are told about the repository."""

from collections.abc import Iterable

from pathspec import GitIgnoreSpec

import prompts
from bot.adapters.archmap import map_commit
from bot.adapters.git import Mirror
from bot.core.archmap import slice_for
from bot.core.errors import BadInput
from bot.core.research import warnings_for
from bot.core.run import Rules
from bot.pipeline import lessons
from bot.pipeline.context import RunContext

MAP_CHARACTERS = 6000


def architecture(ctx: RunContext, files: Iterable[str]) -> str:
    run = ctx.run
    whole = map_commit(ctx.mirror, ctx.fetch(run.pinned.commit), ctx.settings.data_dir / "maps")
    return slice_for(whole, list(files), f"{run.request.title}\n{run.request.body}", MAP_CHARACTERS)


def line_count(mirror: Mirror, commit: str, path: str) -> int | None:
    content = mirror.read(commit, path)
    return None if content is None else len(content.splitlines())


def pointers_among(rules: Rules, paths: Iterable[str]) -> list[str]:
    return sorted(GitIgnoreSpec.from_lines(rules.pointers).match_files(paths)) if rules.pointers else []


def refuse_pointers(rules: Rules, paths: Iterable[str]) -> None:
    if found := pointers_among(rules, paths):
        raise BadInput(
            f"the work would change {', '.join(found)}, and submodules and LFS files cannot be changed"
        )


def brief(ctx: RunContext) -> str:
    """The same for every arm, byte for byte, so that a provider can cache it."""
    run, work = ctx.run, ctx.run.work
    exam = run.exam(work)
    files = [file for task in exam.tasks for file in task.files] or (run.design.files if run.design else [])
    text = prompts.render(
        "brief",
        run=run,
        work=work,
        exam=exam,
        architecture=architecture(ctx, files),
        warnings=warnings_for(run.findings, files),
        lessons=lessons.for_brief(ctx, files),
        earlier=[(run.work_of(each).unit.title, run.attempt(each).notes) for each in work.builds_on],
    )
    return ctx.services.redact_keys(text)
