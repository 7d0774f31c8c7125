"""The reply to `/mab stats`."""

from bot.core.routing import Agreement, ArmStats, Spend, Stats
from bot.core.routing.stats import CALIBRATION_VERDICTS, MIN_AGREEMENT

MAX_ROWS = 100


def render_stats(stats: Stats) -> str:
    if not stats.arms:
        return "No attempt has finished in this repository yet, so there are no statistics."
    busiest = sorted(stats.arms, key=lambda arm: -arm.attempts)[:MAX_ROWS]
    units = "work unit" if stats.units == 1 else f"{stats.units} work units"
    lines = [
        f"### Arms over the last {units}",
        "",
        "| Arm | Attempts | Passed the gates | Won–lost | Share won (95% interval) | Merged | Reverted "
        "| Cost per merged fix |",
        "|---|--:|--:|--:|--:|--:|--:|--:|",
        *map(_row, busiest),
        "",
        f"Cost per merged fix, all arms together: {_cost(stats.spend)}. {_agreement(stats.agreement)}",
        "",
        "An arm that is called only after another has failed meets the harder work, so its share "
        "understates it. The router allows for that.",
    ]
    return "\n".join(lines)


def _row(arm: ArmStats) -> str:
    low, high = arm.interval
    decided = arm.wins + arm.losses
    share = f"{arm.wins / decided:.0%} ({low:.0%} to {high:.0%})" if decided else "–"
    return (
        f"| `{arm.arm}` | {arm.attempts} | {arm.passed} | {arm.wins}–{arm.losses} | {share} "
        f"| {arm.spend.merged} | {arm.reverted} | {_cost(arm.spend)} |"
    )


def _cost(spend: Spend) -> str:
    if spend.usd_per_merged_fix is not None:
        return f"${spend.usd_per_merged_fix:,.2f}"
    return "price unknown" if spend.merged else "none merged"


def _agreement(agreement: Agreement) -> str:
    if agreement.share is None:
        record = "Nobody has confirmed or changed a verdict yet."
    else:
        record = (
            f"People agreed with the judge on {agreement.agreed} of {agreement.answered} "
            f"verdicts ({agreement.share:.0%})."
        )
    if not agreement.keep_asking:
        return record
    return (
        f"{record} Verdicts open as drafts until there have been {CALIBRATION_VERDICTS} "
        f"and agreement is {MIN_AGREEMENT:.0%} or more."
    )
