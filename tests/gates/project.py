"""A small real project whose `mean` crashes on no numbers, and an examiner for it."""

from bot.adapters.gates import Examiner
from bot.adapters.git import Mirror
from bot.core.gates import Exam
from bot.core.prd import AcceptanceTest, Task

CALC = "def add(a, b):\n    return a + b\n\n\ndef mean(numbers):\n    return sum(numbers) / len(numbers)\n"
FIXED = CALC.replace("len(numbers)\n", "len(numbers) if len(numbers) else 0\n")
BREAKS_ADD = FIXED.replace("a + b", "a - b")
TESTS = """import pathlib
import calc


def test_add(pair):
    assert calc.add(*pair) == 3


def test_golden():
    assert str(calc.add(4, 3)) == pathlib.Path("tests/sum.txt").read_text()
"""
CONFTEST = "import pytest\n\n\n@pytest.fixture\ndef pair():\n    return 1, 2\n"
PYPROJECT = '[project]\nname = "calc"\ndependencies = []\n\n[tool.pytest.ini_options]\npythonpath = ["."]\n'
FILES = {
    "calc.py": CALC,
    "pyproject.toml": PYPROJECT,
    "Makefile": "test:\n\tpytest -q\n",
    "scripts/check.sh": "python -c 'import calc; assert calc.mean([]) == 0'\n",
    "tests/conftest.py": CONFTEST,
    "tests/sum.txt": "7",
    "tests/test_calc.py": TESTS,
}
CRITERION = "python -c 'import calc; assert calc.mean([]) == 0'"


def task(*criteria, **fields):
    return Task(**{"id": "1", "title": "The mean of nothing is 0", "criteria": list(criteria)} | fields)


def acceptance(name, body, held_back=False):
    path = f"tests/test_{name}.py"
    content = f"import calc\n\n\ndef test_{name}():\n    {body}\n"
    return AcceptanceTest(
        task="1", path=path, content=content, command=f"pytest -q {path}", held_back=held_back
    )


VISIBLE = acceptance("empty_list", "assert calc.mean([]) == 0")
HELD_BACK = acceptance("empty_tuple", "assert calc.mean(()) == 0, 'the hidden words'", held_back=True)


def encoded(files):
    return {path: text if text is None else text.encode() for path, text in files.items()}


class Project:
    def __init__(self, sandboxes, folder, files=FILES, **exam):
        self.sandboxes = sandboxes
        self.mirror = Mirror(folder / "mirror")
        self.base = self.mirror.edit(None, encoded(files))
        self.exam = Exam(**{"gate": ["pytest -q"], "tasks": [task(CRITERION)], "seconds": 120} | exam)
        self.examiner = Examiner(sandboxes, self.mirror, self.base, self.exam)
        self._baseline = None

    @property
    def baseline(self):
        self._baseline = self._baseline or self.examiner.baseline()
        return self._baseline

    def patch(self, files):
        return self.mirror.diff(self.base, self.mirror.edit(self.base, encoded(files)))

    def gate(self, files):
        return self.examiner.gate(self.patch(files), self.baseline)


def failed(report):
    return {result.kind for result in report.failures}
