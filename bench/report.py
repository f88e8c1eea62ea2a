"""Results as rows of a Markdown table."""

import os
import re
from dataclasses import astuple, dataclass
from importlib.metadata import version
from pathlib import Path

from threadpoolctl import threadpool_info

from .database import Database
from .timing import Timing

COLUMNS = ("workload", "case", "pgfit", "bare scan", "against", "its time", "ratio", "goal")


@dataclass(frozen=True)
class Row:
    case: str
    ours: str = ""
    scan: str = ""
    against: str = ""
    theirs: str = ""
    ratio: str = ""
    goal: str = ""

    def markdown(self, workload: str) -> str:
        return table_line(workload, *astuple(self))


def table_line(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def heading(section: str) -> str:
    return f"\n## {section}\n\n{table_line(*COLUMNS)}\n{'|---' * len(COLUMNS)}|"


def machine(db: Database, scale: float) -> str:
    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    packages = "scikit-learn", "glum", "lightgbm", "statsmodels", "numpy"
    peers = ", ".join(f"{package} {version(package)}" for package in packages)
    blas = {f"{p['internal_api']} {p.get('architecture', '')}".strip() for p in threadpool_info()}
    return (
        f"{len(os.sched_getaffinity(0))} cores of {cpu[1] if cpu else os.uname().machine}; "
        f"PostgreSQL {db.value('SHOW server_version')}; {peers} on {', '.join(sorted(blas))}; "
        f"{scale:.0%} of the rows."
    )


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{seconds * 1000:,.0f} ms" if seconds >= 0.1 else f"{seconds * 1000:.3g} ms"


def verdict(goal: str, met: bool) -> str:
    return goal if met else f"{goal}: **missed**"


def faster(
    case: str, ours: float, peer: Timing, at_least: float | None, scan: float | None = None
) -> Row:
    """How many times faster than a peer."""
    ratio = peer.seconds / ours
    goal = verdict(f"at least {at_least:g}", ratio >= at_least) if at_least else ""
    times = duration(ours), duration(scan), peer.name, duration(peer.seconds)
    return Row(case, *times, f"{ratio:.2f} times as fast", goal)


def costs(case: str, ours: float, base: Timing, at_most: float | None = None) -> Row:
    """How many times longer than another query."""
    ratio = ours / base.seconds
    goal = verdict(f"at most {at_most:g}", ratio <= at_most) if at_most else ""
    times = duration(ours), "", base.name, duration(base.seconds)
    return Row(case, *times, f"{ratio:.2f} times as long", goal)


def under(case: str, amount: float, limit: float, unit: str) -> Row:
    goal = verdict(f"under {limit:,.0f} {unit}", amount < limit)
    return Row(case, f"{amount:,.2f} {unit}", goal=goal)
