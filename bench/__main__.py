"""Time pgfit beside its peers, and print Markdown tables.

    make bench                                   every section that has goals
    make bench ARGS='headline/logistic wide'     the workloads whose names begin so
    make bench ARGS='--scale 0.02 scoring'       a quick look, on fewer rows

PGFIT_DATA names the folder that holds census/, adult/, claims/ and classic/; without it, the
workloads on those files are skipped.
PGFIT_KEEP=folder keeps the loaded tables for the next run, and for profiling a query that
--verbose has shown:  PGFIT_KEEP=folder scripts/with-server perf record -a psql -c ...
"""

import argparse
import logging
import sys

import psycopg

from . import report
from .database import Database
from .inputs import Inputs, NoDataError
from .problem import MismatchError
from .sections import (
    cancel,
    evaluation,
    families,
    flexible,
    functions,
    gradient,
    headline,
    inference,
    memory,
    one_row,
    options,
    panels,
    penalties,
    pgvector,
    scoring,
    shards,
    text,
    wide,
    windows,
)

WITH_GOALS = {
    "headline": headline.WORKLOADS,
    "flexible": flexible.WORKLOADS,
    "families": families.WORKLOADS,
    "panels": panels.WORKLOADS,
    "gradient": gradient.WORKLOADS,
    "scoring": scoring.WORKLOADS,
    "one-row": one_row.WORKLOADS,
    "windows": windows.WORKLOADS,
    "evaluation": evaluation.WORKLOADS,
    "inference": inference.WORKLOADS,
    "memory": memory.WORKLOADS,
    "penalties": penalties.WORKLOADS,
    "pgvector": pgvector.WORKLOADS,
    "text": text.WORKLOADS,
    "cancel": cancel.WORKLOADS,
}
SECTIONS = WITH_GOALS | {
    "wide": wide.WORKLOADS,
    "options": options.WORKLOADS,
    "functions": functions.WORKLOADS,
    "shards": shards.WORKLOADS,
}


def parse_arguments() -> argparse.Namespace:
    names = [f"{section}/{name}" for section in SECTIONS for name in SECTIONS[section]]
    parser = argparse.ArgumentParser(
        prog="bench",
        description=__doc__,
        epilog="workloads:\n  " + "\n  ".join(names),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("prefixes", nargs="*", default=list(WITH_GOALS), metavar="WORKLOAD")
    parser.add_argument("--scale", type=float, default=1, help="the share of the rows to use")
    parser.add_argument("--verbose", action="store_true", help="show each query and each peer")
    arguments = parser.parse_intermixed_args()
    for prefix in arguments.prefixes:
        if not any(name.startswith(prefix) for name in names):
            parser.error(f'no workload begins with "{prefix}"; --help lists them')
    return arguments


def main() -> int:
    """A missed goal is a result.  Only an error or a wrong answer is a failure."""
    arguments = parse_arguments()
    logging.basicConfig(format="    %(message)s")
    logging.getLogger("bench").setLevel(logging.INFO if arguments.verbose else logging.WARNING)

    inputs = Inputs(Database(), arguments.scale)
    print(report.machine(inputs.db, arguments.scale))
    failed = False
    for section, workloads in SECTIONS.items():
        chosen = [n for n in workloads if f"{section}/{n}".startswith(tuple(arguments.prefixes))]
        if chosen:
            print(report.heading(section))
        for name in chosen:
            inputs.db.reconnect()
            try:
                for row in workloads[name](inputs):
                    print(row.markdown(name), flush=True)
            except NoDataError as reason:
                print(report.Row(f"skipped: {reason}").markdown(name))
            except (MismatchError, psycopg.Error) as error:
                print(report.Row(f"FAILED: {str(error).splitlines()[0]}").markdown(name))
                failed = True
    return int(failed)


sys.exit(main())
