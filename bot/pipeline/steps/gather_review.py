"""Turn a review into a unit of work on top of the pull request."""

from functools import cache

import prompts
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
        # Only people with write access steer an agent. A thread that we answered last is theirs to take up.
        said = [visible_text(each.body) for each in thread.comments if may_write(each.user.login)]
        if said and not thread.resolved and thread.comments[-1].user.login != bot:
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
