# SPDX-License-Identifier: GPL-2.0
"""Our transport beside the in-tree module, NFS over TCP and raw verbs, taking turns.

Run it alone: the guests share the host's CPUs with whatever else is running.
"""

import argparse
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import median, quantiles

import chart
import contenders
import scale
import stalls
from harness.config import BASELINE, PAIRINGS
from harness.host import PROJECT, HarnessError
from harness.kernel import SERIES
from inguest.effort import VERBS
from jobs import JOBS

COUNTING_SECONDS = 2
TALLY_SECONDS = 5
PARTS = ("rates", "instructions")
COSTS = ("packets", "switches", "cpu_ms")


def parse():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernel", choices=SERIES, default=SERIES[0])
    parser.add_argument("--nfs", default="4.2", metavar="VERSION")
    parser.add_argument("--pairing", action="append", choices=PAIRINGS,
                        help=f"CLIENT/SERVER to measure in place of {PAIRINGS[0]}; repeatable")
    parser.add_argument("--rivals", nargs="*", choices=contenders.RIVALS, default=contenders.RIVALS,
                        help="beside the stock in-tree module; 'tuned' is it with 32 KiB inline")
    parser.add_argument("--job", action="append", choices=JOBS, help="only this job; repeatable")
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--seconds", type=float, default=1, help="of each turn")
    parser.add_argument("--chart", type=Path, default=PROJECT / "build/performance.svg")
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument("--only", choices=PARTS, help="leave out the other table")
    instead.add_argument("--scale", action="store_const", const="scale", dest="only",
                         help="measure 16 and 2,000 connections instead; takes 7 GiB of memory")
    instead.add_argument("--faults", nargs="*", choices=stalls.FAULTS, metavar="FAULT",
                         help="measure what all faults cost instead, or these of: %(choices)s")
    options = parser.parse_args()
    if options.rounds < 2:
        parser.error("a spread takes at least 2 rounds")
    if options.faults is not None:
        options.only = "faults"
    return options


def per_rpc(runs, name):
    return f"{median(run.effort[name] / run.effort['rpcs'] for run in runs):9.2f}"


def take_turns(field, job, options):
    """A host's speed drifts within seconds, so turns are short and their order alternates."""
    runs = defaultdict(list)
    for turn in range(options.rounds):
        for label in list(field)[::-1 if turn % 2 else 1]:
            runs[label].append(field[label].run(job, options.seconds))
    return runs


def costs(contender, job, runs):
    if not isinstance(contender, contenders.Nfs):
        return ""
    with contender.counting_verbs():
        counted = [contender.run(job, COUNTING_SECONDS)]
    return "".join([per_rpc(counted, verb) for verb in VERBS]
                   + [per_rpc(runs, cost) for cost in COSTS])


def compare(field, name, options):
    """Print a job's rows, and return each contender's rates relative to the in-tree module's."""
    job, ratios = JOBS[name], {}
    with ExitStack() as stack:
        for contender in field.values():
            stack.enter_context(contender.ready(job))
        runs = take_turns(field, job, options)
        for label, contender in field.items():
            ratios[label] = [run.rate / stock.rate
                             for run, stock in zip(runs[label], runs[BASELINE])]
            print(f"{name:14}{label:16}{median(run.rate for run in runs[label]):6.0f}"
                  "{1:7.2f} ({0:.2f}-{2:.2f})".format(*quantiles(ratios[label], method="inclusive"))
                  + costs(contender, job, runs[label]), flush=True)
    del ratios[BASELINE]
    return ratios


def run_jobs(stack, options):
    field = contenders.line_up(stack, options.kernel, options.nfs, options.pairing or PAIRINGS[:1],
                               options.rivals)
    print(f"{'':55}For each RPC, both guests together\n{'job':29} RPCs/s  ratio (quartiles)"
          + "".join(f"{name:>9}" for name in ("requests", "complet.", "registr.", *COSTS)))
    ratios = {name: compare(field, name, options) for name in options.job or JOBS}
    options.chart.parent.mkdir(parents=True, exist_ok=True)
    chart.draw(ratios, f"NFSv{options.nfs} on emulated Soft-RoCE, Linux {options.kernel}: median"
                       f" and quartiles of {options.rounds} rounds", options.chart)
    print(f"The chart is in {options.chart}")


def count_instructions(options, pairing, contender=contenders.Nfs):
    """Counts hardly depend on the host's speed, so the contenders need not take turns."""
    with ExitStack() as stack:
        cluster = contenders.boot(stack, options.kernel, pairing, counted=True)
        nfs, counts = contender(cluster, options.nfs), {}
        for tally in cluster.tallies:
            tally.start()
        for name in options.job or JOBS:
            with nfs.ready(JOBS[name]):
                before = [tally.so_far() for tally in cluster.tallies]
                rpcs = nfs.run(JOBS[name], TALLY_SECONDS).effort["rpcs"]
                counts[name] = [(tally.so_far() - was) / rpcs
                                for tally, was in zip(cluster.tallies, before)]
    return counts


def run_instructions(_, options):
    stock = count_instructions(options, BASELINE)
    field = {pairing: count_instructions(options, pairing)
             for pairing in options.pairing or PAIRINGS[:1]}
    if "tuned" in options.rivals:
        field["tuned"] = count_instructions(options, BASELINE, contenders.TunedNfs)
    print(f"Instructions for each RPC, and the in-tree module's divided by them\n{'job':30}"
          f"{'client':>9}{'server':>16}")
    for name in stock:
        for label, counts in {**field, BASELINE: stock}.items():
            print(f"{name:14}{label:16}" + "".join(f"{count:9.0f}{base / count:7.2f}" for
                                                   count, base in zip(counts[name], stock[name])))


def run_scale(_, options):
    print(f"{'KiB for each':>45}{'Instructions of the server':>42}\n{'connections':>27}"
          + "".join(f"{title:>12}" for title in ("client", "server", "idle second", "RPC",
                                                 "less idle")))
    for pairing in (*(options.pairing or PAIRINGS[:1]), BASELINE):
        with ExitStack() as stack:
            cluster = contenders.boot(stack, options.kernel, pairing, counted=True, **scale.MEMORY)
            for row in scale.measure(cluster):
                print("{:16}{:11}{:12}{:12}{:12.0f}{:12.0f}{:12.0f}".format(pairing, *row),
                      flush=True)


def cost_of_fault(options, pairing, fault):
    with ExitStack() as stack:
        cluster = contenders.boot(stack, options.kernel, pairing, netem=True)
        try:
            outcome = stalls.measure(cluster, options.nfs, fault)
        except stalls.Hang:
            return f"no I/O for {stalls.PATIENCE} s"
    return "{:9.1f}{:12}{:12}  {}".format(outcome.stall, outcome.reconnects, outcome.mismatches,
                                          ", ".join(sorted(set(outcome.errors))) or "none")


def run_faults(_, options):
    print(f"{'fault':43}resumes, s  reconnects  mismatches  errors")
    for name in options.faults or stalls.FAULTS:
        for pairing in (*(options.pairing or PAIRINGS[:1]), BASELINE):
            print(f"{name:28}{pairing:16}{cost_of_fault(options, pairing, stalls.FAULTS[name])}",
                  flush=True)


if __name__ == "__main__":
    chosen = parse()
    try:
        for part, run in {"rates": run_jobs, "instructions": run_instructions,
                          "scale": run_scale, "faults": run_faults}.items():
            if part in ([chosen.only] if chosen.only else PARTS):
                with ExitStack() as guests:
                    run(guests, chosen)
    except HarnessError as error:
        raise SystemExit(error) from None
