# SPDX-License-Identifier: GPL-2.0
"""Builds and runs the libFuzzer programs.

Each makes a fixed number of runs from its seeds. With RPCRDMA_FUZZ_SECONDS it runs for that long
instead, from a new random seed, and keeps its corpus in the cache.
"""

import os
import re
from contextlib import nullcontext

import pytest

from fuzz.seeds import STARTS
from harness import build, host

pytestmark = pytest.mark.background

SECONDS = int(os.environ.get("RPCRDMA_FUZZ_SECONDS") or 0)
SOURCES = [source for directory in ("fuzz", "fakeverbs")
           for source in sorted((host.PROJECT / "tests" / directory).glob("fuzz_*.c"))]
QUICK_RUNS = {"fuzz_explain": 1500, "fuzz_handshake": 200_000, "fuzz_layout": 20_000}
DEFAULT_QUICK_RUNS = 2000
# Well below what a quick run reaches, so that only a lost path falls short.
FEWEST_EDGES = {"fuzz_client": 600, "fuzz_explain": 500, "fuzz_handshake": 40, "fuzz_layout": 180,
                "fuzz_client_keys": 400, "fuzz_server": 500}


@pytest.fixture(params=SOURCES, ids=lambda source: source.stem)
def program(request):
    return build.programs(request.param.parent.relative_to(host.PROJECT)) / request.param.stem


def lay_out(start, directory):
    """Write the seeds and the dictionary, and return the arguments that name them."""
    seeds, dictionary = directory / "seeds", directory / "dictionary"
    seeds.mkdir()
    for number, seed in enumerate(start.seeds):
        (seeds / f"{number:03}").write_bytes(seed)
    dictionary.write_text("".join('"' + "".join(f"\\x{byte:02x}" for byte in word) + '"\n'
                                  for word in start.dictionary))
    return [f"-dict={dictionary}", f"-max_len={start.longest}", seeds]


def fuzz(program, *arguments):
    """Return the executions made and the edges reached. An input that fails is kept."""
    kept = host.CACHE / "fuzz" / f"{program.name}-failures"
    kept.mkdir(parents=True, exist_ok=True)
    try:
        output = host.run(program, "-timeout=60", "-reload=0", f"-artifact_prefix={kept}/",
                          *arguments)
    except host.HarnessError as error:
        lines = [line for line in str(error).splitlines() if not re.match(r'#\d+\t|"', line)]
        raise host.HarnessError("\n".join(lines)) from None
    executions, edges = re.search(r"^#(\d+)\s+DONE\s+cov: (\d+)", output, re.MULTILINE).groups()
    return int(executions), int(edges)


@pytest.mark.timeout(SECONDS + 180, func_only=True)
def test_fuzz(program, tmp_path, capsys):
    start = lay_out(STARTS[program.name](), tmp_path)
    runs = QUICK_RUNS.get(program.name, DEFAULT_QUICK_RUNS)
    corpus = host.CACHE / "fuzz" / program.name if SECONDS else tmp_path / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    length = [f"-max_total_time={SECONDS}"] if SECONDS else ["-seed=1", f"-runs={runs}"]

    _, trivial_edges = fuzz(program, "-seed=1", "-runs=0")
    executions, edges = fuzz(program, *length, corpus, *start)
    with capsys.disabled() if SECONDS else nullcontext():
        print(f"\n{program.name}: {executions} executions, {edges} edges")
    assert SECONDS or executions >= runs
    assert edges > trivial_edges, "no input got further than an empty one"
    assert edges >= FEWEST_EDGES.get(program.name, 0)
    assert any(corpus.iterdir()), "no mutation found anything that the seeds had not"
