"""Cross-examine the candidates that passed, and have the judge choose."""

from bot.core.errors import Fault, Refused, RetryLater
from bot.core.gates import CrossExamination
from bot.pipeline import flow, lessons, paperwork
from bot.pipeline.context import RunContext
from bot.pipeline.judging import Bench
from bot.pipeline.transaction import Change, Commit
from bot.render import setbacks

CROSS_EXAMINATION_SECONDS = 180
TRIES = 3


def perform(ctx: RunContext) -> Commit:
    work = ctx.run.work
    base = ctx.base_of(work)
    examiner = ctx.examiner(base, ctx.run.exam(work))
    patches = {str(each.id): ctx.patch(each.id) for each in work.passers}
    cross = ctx.remembered(
        f"{ctx.step.id}-cross",
        CrossExamination,
        lambda: examiner.cross_examine(patches, ctx.baseline(base), CROSS_EXAMINATION_SECONDS),
    )
    bench = Bench(ctx, base, examiner, cross)
    verdict, cause = None, ""
    try:
        verdict = bench.verdict()
    except (Fault, Refused) as error:
        if isinstance(error, RetryLater) or (isinstance(error, Fault) and ctx.step.tries < TRIES):
            raise
        cause = str(error)
    taught = lessons.of_verdict(
        ctx, base, verdict, [each.id for each in work.passers if bench.flags(each.id)]
    )

    def commit(change: Change) -> None:
        run, work = change.run, change.run.work
        work.cross, work.separating, work.verdict = cross, bench.separating, verdict
        for attempt in work.passers:
            attempt.flags = bench.flags(attempt.id)
            if verdict and attempt.id in verdict.rejected:
                attempt.rejection = verdict.reasoning
        lessons.record(change.transaction, run.repo, taught, run)
        if verdict is None:
            change.ask("needs-pick", setbacks.pick(run, cause))
            return
        change.file_records(paperwork.verdict(run))
        if verdict.winner is None:
            change.log("The judge accepted no candidate")
            flow.after_gates(change)
        else:
            change.log(
                f"{work.attempt(verdict.winner).arm}: {'goes forward on a tie' if verdict.result == 'tie' else 'wins'}"
            )
            flow.choose(change, work, verdict.winner)

    return commit
