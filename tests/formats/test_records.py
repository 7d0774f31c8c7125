from datetime import date, datetime

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bot.core.formats.plan import read_plan
from bot.core.formats.roadmap import read_roadmap
from bot.core.prd import AcceptanceTest, Prd
from bot.core.research import DesignChange, ExternalFinding, LatentIssue, Research, Reuse, resolve
from bot.core.roadmap import Feature, Roadmap
from bot.core.units import units_of
from bot.render.records import plan_page, prd_page, record_paths, research_report, roadmap_graph, roadmap_page
from tests.support.formats import task, words

PATHS = record_paths("Café: ../Log-in!", datetime(2026, 2, 21, 9, 30))
RESEARCH = Research(
    feature="Login",
    reuse_components=[Reuse("hashing", "auth.py", "10-42", "none")],
    latent_issues=[LatentIssue("5.py", 7, "Loses writes", "critical")],
    design_changes=[DesignChange("Keep one queue", "Two would race", blocking=True)],
    dropped_citations=2,
)


def test_records_are_named_after_the_title_and_the_day():
    assert PATHS.design == "docs/plans/2026-02-21-cafe-log-in-design.md"
    assert PATHS.research_json == "tasks/research-cafe-log-in.json"
    assert record_paths("登录", datetime(2026, 2, 21)).research == "tasks/research-untitled.md"


def test_the_report_numbers_its_blockers_as_the_gate_does():
    report = research_report(resolve(RESEARCH, 1, "Agreed"))
    assert "1. [RESOLVED 1] Agreed Keep one queue" in report
    assert "| `5.py:7` | Loses writes | critical | [BLOCKING 2] |" in report
    assert "2 citations that could not be confirmed" in report


def test_a_models_text_stays_text_in_the_report():
    text = "![x](https://example.test/x.png) <img src=x>\n# Heading | cell"
    research = Research(
        feature=text,
        questions=[text],
        latent_issues=[LatentIssue("a.py", 1, text, "low")],
        external_findings=[ExternalFinding(text, text, text)],
        cost_notes=text.partition("\n")[0],
    )
    html = MarkdownIt().enable("table").render(research_report(research))
    assert ("<img" in html, html.count("<h1>"), html.count("<td>")) == (False, 1, 4)


def test_the_prd_page_only_counts_held_back_tests():
    tests = [
        AcceptanceTest(task="1", path=f"{name}.py", content=name, command=name, held_back=name == "secret")
        for name in ("open", "secret")
    ]
    page = prd_page("Login", Prd(tasks=[task(1)], tests=tests))
    assert "`open.py`" in page
    assert "**Held back:** 1 test" in page
    assert "secret" not in page


def test_a_plan_cites_the_research_and_warns_the_batch_that_it_concerns():
    units = units_of(Prd(tasks=[task(n, files=[f"{n}.py"]) for n in range(1, 7)]))
    page = plan_page("Login", units, RESEARCH, PATHS)
    assert PATHS.research in page
    assert "Reuse `auth.py` for hashing" in page
    assert ["Loses writes" in unit.text for unit in read_plan(page, "plan.md")] == [False, True]


CRITERIA = ["pytest -k 'a or b'", "test `cat a` = b", "cd web\nnpm test", "grep -q '```' a.md", "chmod +x a"]
DESCRIPTIONS = ["", "## Batch 9: No\nRun: `never`", "```\nopen fence", "<!-- open comment"]


@given(st.lists(st.tuples(words, st.sampled_from(DESCRIPTIONS), st.sampled_from(CRITERIA)), min_size=1))
def test_a_written_plan_reads_back_with_its_files_and_criteria(rows):
    tasks = [
        task(f"T {n}", title, [line], description=description, files=[f"my app/{n}.py"])
        for n, (title, description, line) in enumerate(rows)
    ]
    units = units_of(Prd(tasks=tasks))

    def work(units):
        return [[(each.files, each.criteria) for each in unit.tasks] for unit in units]

    assert work(read_plan(plan_page("Login", units, RESEARCH, PATHS), "plan.md")) == work(units)


@given(words)
def test_a_written_roadmap_reads_back(text):
    text = " ".join(text.split())
    features = [
        Feature(number=1, title=text, effort="L", value=text, issue=41, state="merged"),
        Feature(number=2, title="Payment", depends_on=[1]),
    ]
    roadmap = Roadmap(theme=text, scope=text, features=features, decisions=[text])
    assert read_roadmap(roadmap_page(roadmap, date(2026, 2, 21)), "roadmap.md") == roadmap


def test_a_title_cannot_end_its_box_in_the_graph():
    features = [
        Feature(number=1, title='A"]\nclick', state="merged"),
        Feature(number=2, title="B", depends_on=[1]),
    ]
    assert roadmap_graph(Roadmap(theme="Shop", features=features)).splitlines()[1:-1] == [
        "graph TD",
        '  f1["Feature 1: A#34;#93; click ✓"]',
        '  f2["Feature 2: B"]',
        "  f1 --> f2",
    ]
