"""The one comment that says where a run stands."""

from bot.core.run import Run
from bot.core.states import WORKING, State
from bot.render import links
from bot.render.messages import PROGRESS
from bot.render.records import roadmap_graph, roadmap_table
from bot.render.text import fit, inline

_PHASES = ("Design, research and criteria", "Attempts and gates", "Judge", "Pull request")
# Several states share a phase, since every edit counts against GitHub's limit on writes.
_PHASE_OF: dict[State, int] = {"attempting": 1, "judging": 2, "publishing": 2}


def comment(run: Run) -> str:
    headline = "At work" if run.state in WORKING else PROGRESS[run.state]
    heading = f"### mab-bot: {headline[0].lower()}{headline[1:]}" + (f" (#{run.pull})" if run.pull else "")
    if run.roadmap and run.state in ("tracking", "done"):
        return fit([heading, roadmap_table(run.roadmap), roadmap_graph(run.roadmap)])
    studying = run.state in WORKING and run.state not in _PHASE_OF
    return fit([heading, _checklist(run), _routes(run), "" if studying else links.records(run)])


def _checklist(run: Run) -> str:
    if run.request.research_only:
        return ""
    if run.state in WORKING:
        reached, mark = _PHASE_OF.get(run.state, 0), "⏳"
    else:
        chosen = bool(run.works and run.work.winner)
        reached = 4 if run.pull else 3 if chosen else 2 if run.state == "needs-pick" else 1 if run.plan else 0
        mark = "⏸️" if run.live else "⏹️"
    marks = ["✅"] * reached + [mark] + ["▫️"] * len(_PHASES)
    return "  \n".join(f"{sign} {phase}" for sign, phase in zip(marks, _PHASES, strict=False))


def _routes(run: Run) -> str:
    lines = []
    for work in run.works[-20:]:
        if work.route_reason:
            several = len(run.plan) > 1 and not work.fix
            unit = (
                f"Unit {work.position + 1} of {len(run.plan)}, {inline(work.unit.title)}: " if several else ""
            )
            lines.append(f"{unit}{inline(work.route_reason)}")
    return "  \n".join(lines)
