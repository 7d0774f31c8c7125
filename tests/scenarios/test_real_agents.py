import pytest

from bot.adapters.store import spend
from bot.demo import story
from bot.demo.model import Say, Shell
from tests.support.app import said
from tests.support.models import CLAUDE, GPT_RESPONSES, list_price

ARMS = f"""arms:
  - {{name: claude, strategy: superpowers, agent: claude-code, model: "{CLAUDE}"}}
  - {{name: codex, strategy: ralph, agent: codex, model: "{GPT_RESPONSES}"}}
"""


@pytest.mark.extended
def test_claude_code_and_codex_race_to_a_pull_request_with_the_right_costs(app):
    def script(asked):
        if asked.output:
            return story.script(asked)
        if asked.turn > 1 or "# How to work" not in asked.text:
            return Say("Done.")
        return Shell(
            story.writing({"bills.py": story.RIGHT if asked.model in GPT_RESPONSES else story.PLAUSIBLE})
        )

    app.model.script = script
    issue, pull = app.pull_request(ARMS)
    assert "`codex` wins" in said(pull)[0] and issue.repo.read("bills.py", pull.head) == story.RIGHT
    run = app.run_of(issue)
    programs = {"claude": "claude-cli", "codex": "codex"}
    for attempt in run.work.attempts:
        own = [each for each in app.model.requests if programs[attempt.arm] in each.headers["user-agent"]]
        assert attempt.report.files == ["bills.py"]
        assert attempt.usage.usd == pytest.approx(list_price(own)) and attempt.usage.usd > 0
    with app.database.read() as connection:
        assert spend.bill(connection, run.id).usd <= list_price(app.model.requests) + 1e-9
