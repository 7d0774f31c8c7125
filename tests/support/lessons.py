"""Shared by the stories about lessons."""

import re

from bot.adapters.store import lessons as store
from bot.core.lessons import Lesson, numbered, read_lesson, write_lesson
from bot.demo import story

WORDINGS = [
    "Do not leave print calls in library code",
    "Remove debugging output before committing",
    "Use the logger instead of writing to standard output",
]
DRAFT = {
    "title": 'Don\'t "print": log it.',
    "description": "A print call in library code",
    "advice": "Use the logging module.",
    "severity": "blocker",
    "languages": ["python"],
    "project_specific": False,
    "regex": r"^\s*print\(",
    "bad": "print(total)",
    "good": "log.info(total)",
}
PRINTING = story.RIGHT.replace("    share, left", "    print(cents)\n    share, left")


def options(**keys):
    return "lessons: {" + ", ".join(f"{key}: {value}" for key, value in keys.items()) + "}\n"


def page(number, title, **fields):
    lesson = numbered(Lesson(title=title, **fields), number)
    return {lesson.path: write_lesson(lesson)}


def knows(*group, relation="same"):
    """A judge for whom these titles are one lesson. It can only point at one that it is shown."""

    def answer(conversation):
        known, new = conversation.prompt.split("# The new lesson")
        shown = [int(n) for n, title in re.findall(r"(?m)^## (\d+)\n\n`+\n(.*)$", known) if title in group]
        if shown and any(title in new for title in group):
            return {"relation": relation, "known": shown[0]}
        return {"relation": "new"}

    return answer


def teaching(title, **citation):
    """A review that accepts the candidate, with this lesson."""
    return story.REVIEW | {
        "assessment": {"lessons": [{"title": title, "advice": "It came up here.", **citation}]}
    }


def teach(app, repo, *texts):
    """Each on an issue of its own."""
    issues = [repo.open_issue("A problem") for _ in texts]
    for issue, text in zip(issues, texts, strict=True):
        app.say(issue, f"/mab lesson {text}")
    return issues


def learned(app, repo):
    with app.database.read() as connection:
        return store.overview(connection, str(repo.id)).lessons


def lesson_pulls(repo):
    return [pull for pull in repo.pulls if pull.head.startswith("mab/lessons/")]


def proposed(pull):
    """The lessons that an open pull request adds."""
    return [read_lesson(path, pull.repo.read(path, pull.head).encode()) for path in sorted(pull.changed)]


def promotion(app, config="", **repo_options):
    app.script.answers.setdefault("LessonDraft", DRAFT)
    repo = app.repo(config or options(promote_after=1), **repo_options)
    teach(app, repo, WORDINGS[0])
    [pull] = lesson_pulls(repo)
    return repo, pull


def review(app, pull, state, body="", **how):
    pull.review(state, body, **how)
    app.settle(pull.repo)
