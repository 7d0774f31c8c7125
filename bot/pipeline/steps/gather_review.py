"""Turn a review into a unit of work on top of the pull request."""

from functools import cache

import prompts
from bot.adapters.github.markers import is_ours_under
from bot.core.commands import invocations
from bot.core.markdown import visible_text
from bot.core.run import Fix
from bot.pipeline import flow
from bot.pipeline.context import RunContext
from bot.pipeline.transaction import Commit

MAX_THREADS = 30


def perform(ctx: RunContext, instructions: str) -> Commit:
    github, number = ctx.github, ctx.run.pull
    assert number
    may_write = cache(lambda login: github.permission(login).can_write)
    bot = ctx.services.github.identity().bot_login
    threads = []
    for thread in github.pulls.threads(number):
        said, answered = [], True
        for each in thread.comments:
            # A thread that we have answered with a commit is theirs to take up.
            if is_ours_under(each, f"{ctx.run.key}:", bot):
                answered = True
            # Only people with write access steer an agent.
            elif each.user.login != bot and may_write(each.user.login) and not _is_other_command(each.body):
                said.append(visible_text(each.body))
                answered = False
        if not answered and not thread.resolved:
            threads.append((thread.comments[0], said))
    threads = threads[:MAX_THREADS]
    if not threads and not instructions:
        text = (
            "There is no open review thread from a maintainer. Say what to change: `/mab fix INSTRUCTIONS`."
        )
        return lambda change: change.give_up("failed", text)
    task = prompts.render("fix_review", instructions=instructions, threads=threads)
    fix = Fix(cause="Address the review", threads={first.id: first.path for first, _ in threads})
    head = github.pulls.get(number).head.sha
    return lambda change: flow.start_fix(change, fix, head, task)


def _is_other_command(comment: str) -> bool:
    verbs = {each.verb for each in invocations(comment)}
    return comment.lstrip().startswith("/") and bool(verbs) and "fix" not in verbs
