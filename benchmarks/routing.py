"""Measure the router: python -m benchmarks.routing (named | pools | frontier) CSV, or (swap | speed)

CSV holds per-issue results of SWE-bench Verified's leaderboard, in the shape that `mab replay` reads.
`frontier` prints an SVG; the others print Markdown.
"""

import csv
import math
import random
import statistics
import sys
import time
import timeit
from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np

from bot.core.routing import POOL_WINDOW, REPOSITORY_WINDOW, fold, route
from bot.core.routing.recorded import read_outcomes
from bot.core.routing.replay import JUDGE_ACCURACY, UNIT_TYPE, Fixed, Result, Router, compare, play, tally

NAMED = {
    "claude-opus-4-5-20251101": "Opus",
    "gemini-3-pro-preview-20251118": "Gemini",
    "gpt-5-mini": "GPT-5 mini",
    "deepseek-v3.2-reasoner": "DeepSeek",
}
FALSE_PASSES = (0, 0.3, 0.8)
FRONTIER_VALUES = (1, 2, 5, 10, 20, 50, 200)


def named(path: Path) -> None:
    issues = _read(path, list(NAMED))
    _header("Fix value", "False pass", "Router", "Threshold rule", "Race all", "Best single", "Best plan")
    for value in (20, 50):
        for false_pass in FALSE_PASSES:
            cells = [
                f"{each.share:.1%}, ${each.cost_per_resolved:.2f}, {each.net_value(value):.2f}"
                for each in compare(issues, false_pass, value, range(200)).values()
            ]
            _row(f"${value}", false_pass, *cells, f"{_best_plan(issues, false_pass, value):.2f}")


def pools(path: Path) -> None:
    with path.open(encoding="utf-8-sig", newline="") as file:
        arms = sorted({row["arm"] for row in csv.DictReader(file)})
    everything = _read(path, arms)
    rules = ("Router", "Threshold rule", "Race all", "Best single", "Best plan")
    _header("Arms", "False pass", *rules, "Pools won", "Worst gap")
    for size in (2, 4, 8):
        rng = random.Random(size)
        chosen = [rng.sample(arms, size) for _ in range(20)]
        for false_pass in FALSE_PASSES:
            nets = []
            for number, pool in enumerate(chosen):
                issues = [{arm: issue[arm] for arm in pool} for issue in everything]
                tallies = compare(issues, false_pass, 50, range(5 * number, 5 * number + 5)).values()
                nets.append([*(each.net_value(50) for each in tallies), _best_plan(issues, false_pass, 50)])
            means = (f"{mean:.2f}" for mean in np.mean(nets, axis=0))
            won, gap = sum(net[0] > net[1] for net in nets), max(net[-1] - net[0] for net in nets)
            _row(size, false_pass, *means, won, f"{gap:.2f}")


def swap() -> None:
    races, leads = [], []
    for seed in range(200):
        rng = random.Random(seed)
        issues = _made_up(200, rng, a=0.8, b=0.5) + _made_up(60, rng, a=0.5, b=0.8)
        first = [each.stages[0] for each in play(Router(["a", "b"], 50, seed), issues, 0, rng)]
        races.append(statistics.fmean(len(stage) > 1 for stage in first[100:200]))
        leads.append([stage == ["b"] for stage in first[200:]])
    print(f"Raced in runs 101 to 200: {statistics.fmean(races):.1%}; at most {max(races):.0%} in one history")
    shares = np.reshape(leads, (len(leads), -1, 10)).mean(axis=(0, 2))
    print("The new best arm goes first, by tens of runs after the swap:", *(f"{s:.0%}" for s in shares))


def speed() -> None:
    _header("Arms", "Rows here", "Rows elsewhere", "`fold`", "`route`")
    for arms in (2, 8):
        for here, elsewhere in ((300, 0), (REPOSITORY_WINDOW, POOL_WINDOW)):
            _row(arms, here, elsewhere, *(f"{1000 * s:.1f} ms" for s in _timed(arms, here, elsewhere)))


def frontier(path: Path) -> None:
    issues, arms = _read(path, list(NAMED)), list(NAMED)
    print(
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 840 300" font-family="sans-serif" font-size="12">'
    )
    print("<title>Share of issues resolved against spend, at three strengths of gates</title>")
    print('<rect width="840" height="300" fill="#fff"/>')
    for panel, false_pass in enumerate(FALSE_PASSES):
        print(f'<g transform="translate({50 + 265 * panel})">')
        _axes(f"False pass {false_pass}", first=not panel)
        routed = [
            _point(tally(lambda seed, v=value: Router(arms, v, seed), issues, false_pass, range(20)))
            for value in FRONTIER_VALUES
        ]
        line = " ".join(f"{x},{y}" for x, y in routed)
        print(f'<polyline points="{line}" fill="none" stroke="#0969da" stroke-width="2"/>')
        for x, y in routed:
            _dot(x, y, "#0969da")
        _text(x, y - 9, "Router", "#0969da")
        for stage, label in [*(([arm], label) for arm, label in NAMED.items()), (arms, "Race all")]:
            x, y = _point(tally(lambda _, s=stage: Fixed([s]), issues, false_pass, range(20)))
            _dot(x, y, "#57606a")
            if label == "DeepSeek":
                _text(x + 8, y + 4, "DeepSeek, GPT-5 mini", anchor="start")
            elif label != "GPT-5 mini":
                above_line = y < np.interp(x, *zip(*routed, strict=True)) and label != "Race all"
                _text(x, y + (-9 if above_line else 16), label)
        print("</g>")
    _text(435, 292, "Spend per issue")
    print('<g transform="rotate(-90)">')
    _text(-140, 14, "Issues resolved")
    print("</g>\n</svg>")


def _best_plan(issues, false_pass: float, value: float) -> float:
    """The expected net value of the best plan that races up to four arms and then tries others in turn."""
    arms = list(issues[0])
    right = {arm: np.array([issue[arm].right for issue in issues], dtype=int) for arm in arms}
    usd = {arm: np.array([issue[arm].usd for issue in issues]) for arm in arms}

    def stage(racing):
        """By issue: the stage's net value, and the chance that it ends with no candidate."""
        count, size = sum(right[arm] for arm in racing), len(racing)
        shipped = np.array([_right_wins(n, size - n, false_pass) for n in range(size + 1)])[count]
        return value * shipped - sum(usd[arm] for arm in racing), (count == 0) * (1 - false_pass) ** size

    alone = {arm: stage([arm]) for arm in arms}

    @cache
    def rest(tried: frozenset) -> float:
        reached = math.prod(alone[arm][1] for arm in tried)
        return max(
            [0, *((reached * alone[arm][0]).mean() + rest(tried | {arm}) for arm in alone.keys() - tried)]
        )

    firsts = (first for size in range(1, 5) for first in combinations(arms, size))
    return max(stage(first)[0].mean() + rest(frozenset(first)) for first in firsts)


def _right_wins(right: int, wrong: int, false_pass: float) -> float:
    return sum(
        math.comb(wrong, n) * false_pass**n * (1 - false_pass) ** (wrong - n) * _knockout(right, n)
        for n in range(wrong + 1)
    )


def _knockout(right: int, wrong: int) -> float:
    """The chance that a right patch wins, by which kind plays last."""
    if not right or not wrong:
        return float(right > 0)
    if_right = JUDGE_ACCURACY + (1 - JUDGE_ACCURACY) * _knockout(right - 1, wrong)
    return (right * if_right + wrong * JUDGE_ACCURACY * _knockout(right, wrong - 1)) / (right + wrong)


def _timed(arm_count: int, here: int, elsewhere: int) -> list[float]:
    rng, rows = random.Random(0), []
    rates = {f"arm{number}": 0.5 + 0.04 * number for number in range(arm_count)}

    class Recording(Router):
        def see(self, new):
            rows.extend(new)
            super().see(new)

    list(play(Recording(list(rates), 50, 0), _made_up(here, rng, **rates), 0.3, rng))
    arms, local, pool = dict.fromkeys(rates, ""), rows[:here], rows[:elsewhere]
    evidence = fold(local, pool, now=local[-1].at)
    actions = (
        lambda: fold(local, pool, now=0),
        lambda: route(arms, UNIT_TYPE, evidence, fix_value_usd=50, race=False, rng=rng),
    )
    return [
        statistics.median(timeit.repeat(each, timer=time.thread_time, number=1, repeat=21))
        for each in actions
    ]


def _made_up(count: int, rng: random.Random, **rates: float) -> list[dict[str, Result]]:
    return [{arm: Result(rng.random() < rate, 0.5) for arm, rate in rates.items()} for _ in range(count)]


def _read(path: Path, arms: list[str]):
    return read_outcomes(path.read_text(encoding="utf-8-sig"), str(path), arms)


def _header(*cells: str) -> None:
    _row(*cells)
    print("|---" * len(cells) + "|")


def _row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def _place(usd: float, share: float) -> tuple[int, int]:
    return round(170 * usd), round(250 - (share - 0.55) * 720)


def _point(result) -> tuple[int, int]:
    return _place(result.usd / result.issues, result.share)


def _axes(title: str, first: bool) -> None:
    print('<path d="M0 30V250H240" fill="none" stroke="#8c959f"/>')
    _text(120, 20, title, "#1f2328")
    for share in (0.6, 0.7, 0.8):
        y = _place(0, share)[1]
        print(f'<path d="M0 {y}H240" stroke="#eaeef2"/>')
        if first:
            _text(-4, y + 4, f"{share:.0%}", anchor="end")
    for usd in (0, 0.5, 1):
        _text(_place(usd, 0)[0], 267, f"${usd:.2f}")


def _dot(x: int, y: int, colour: str) -> None:
    print(f'<circle cx="{x}" cy="{y}" r="3" fill="{colour}"/>')


def _text(x: int, y: int, text: str, colour: str = "#57606a", anchor: str = "middle") -> None:
    print(f'<text x="{x}" y="{y}" fill="{colour}" text-anchor="{anchor}">{text}</text>')


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["named" | "pools" | "frontier" as part, file]:
            {"named": named, "pools": pools, "frontier": frontier}[part](Path(file))
        case ["swap" | "speed" as part]:
            {"swap": swap, "speed": speed}[part]()
        case _:
            sys.exit(__doc__)
