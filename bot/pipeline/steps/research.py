"""Answer the design's frozen questions, in parallel and in proportion to the task."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache

from bot.core.errors import Refused
from bot.core.findings import CodeFindings, Lateral, OutsideFindings, Searched, combine
from bot.pipeline import flow, paperwork
from bot.pipeline.briefing import architecture, line_count
from bot.pipeline.context import RunContext
from bot.pipeline.transaction import Change, Commit
from bot.render.links import paths

MAX_QUERIES = 3
TURNS = {"trivial": 3, "ordinary": 20, "large": 40}


def perform(ctx: RunContext) -> Commit:
    run, design = ctx.run, ctx.run.design
    assert design
    allowed = run.pinned.config.outside_search
    outside = design.size != "trivial" and (not run.private if allowed is None else allowed)
    queries = design.outside_queries[:MAX_QUERIES] if outside else []
    values = {"architecture": architecture(ctx, design.files)}
    with ThreadPoolExecutor() as pool:
        code = pool.submit(
            ctx.ask, "research/code", CodeFindings, values, tools=ctx.tools, max_turns=TURNS[design.size]
        )
        searches = [pool.submit(_literature, ctx, queries)] if queries else []
        searches += [pool.submit(_prior_art, ctx, queries)] if queries and run.issue else []
        lateral = pool.submit(ctx.ask, "research/lateral", Lateral, {}) if design.size == "large" else None
    research = combine(
        code.result().value,
        [search.result() for search in searches],
        lateral.result().value if lateral else Lateral(),
        cache(lambda path: line_count(ctx.mirror, run.pinned.commit, path)),
    )

    def commit(change: Change) -> None:
        change.run.research = replace(
            research,
            feature=run.slug,
            date=f"{run.started:%Y-%m-%d}",
            design_doc=paths(run).design,
            questions=design.research_questions,
        )
        change.file_records(paperwork.research(change.run))
        flow.after_research(change)

    return commit


def _prior_art(ctx: RunContext, queries: list[str]) -> Searched:
    hits: dict[str, str] = {}
    logged = [f"GitHub: {query}" for query in queries]
    try:
        for query in queries:
            hits |= {each.html_url: each.title for each in ctx.github.search.issues(query, limit=5)}
            hits |= {
                each.html_url: each.description for each in ctx.github.search.repositories(query, limit=5)
            }
    except Refused as error:
        return Searched(OutsideFindings(unknowns=[f"Prior art on GitHub: {error}"]), logged, [])
    found = (
        ctx.ask("research/prior_art", OutsideFindings, {"hits": hits}).value if hits else OutsideFindings()
    )
    return Searched(found, logged, list(hits))


def _literature(ctx: RunContext, queries: list[str]) -> Searched:
    try:
        answer = ctx.ask(
            "research/literature", OutsideFindings, {"queries": queries}, web_search=True, max_turns=6
        )
    except Refused as error:
        return Searched(OutsideFindings(unknowns=[f"Outside literature: {error}"]), [], [])
    return Searched(answer.value, [f"Web: {query}" for query in answer.queries], answer.urls)
