"""A stateful GitHub on loopback, with real HTTP, real git and signed webhooks, for the demo and the tests.

    with GitHubStandIn(folder) as github:
        start_the_app(github.environment())
        github.hooks.url = "http://127.0.0.1:8000/webhook"
        repo = github.create_repo("acme/widgets", {"app.py": "..."}, default_branch="trunk", private=True)
        issue = repo.open_issue("Totals are wrong", "...", by=repo.person("reporter", "read"))
        issue.label("mab-run")
        github.wait_for(lambda: repo.pulls)[0].merge()

Whoever acts is `by=`, and `github.maintainer` without it. These methods send webhooks and obey branch
protection; roles are checked over HTTP only, so a reader can carry a label as an issue template does.

github   url, app (id, private_key, bot, permissions), maintainer, person(login) (login, token),
         create_repo, attach(bytes) -> url, advance(seconds), wait_for(condition),
         calls (method, path, status, body, reply, by_app), content_creating(), hooks, faults
repo     id, full_name, installation_id, branches, issues, pulls, labels, check_runs, person(login, role),
         open_issue, open_pull, commit(files, branch=, message=), read(path, ref), files(ref),
         is_verified(commit), delete_branch, protect(pattern, signatures=, reviews=), drafts_allowed,
         merge_methods, check(commit, name, conclusion, log=, annotations=), status(commit, context, state),
         fork(by), rename(name), install(), uninstall()
issue    number, title, body, state, labels, comments, reactions, label, unlabel, comment, edit, close,
         reopen, transfer(repo), delete
comment  id, user, body, reactions, edit, delete
pull     an issue, and: head, head_sha, base, draft, merged, merge_commit, review_comments, diff(),
         review(state, body, comments=[(path, line, text)]), review_comment, reply, mark_ready, merge, revert
hooks    url, deliveries, wait(), hold(), release(reverse=), drop(event), duplicate(event),
         redeliver(delivery)
faults   fail(method, path, after=, status=, times=), limit(method, path, retry_after=),
         after(method, path, callback), at_random(rate, seed); `path` is a regular expression

Faults strike only the App's requests. Nothing here is kept once the stand-in has stopped.
"""

from bot.demo.github.standin import GitHubStandIn

__all__ = ["GitHubStandIn"]
