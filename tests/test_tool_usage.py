# SPDX-License-Identifier: GPL-2.0
"""rpcrdmactl's command line, and that its manual page and completion describe the same one."""

import json
import re

import pytest

from harness import host
from manual import man_paragraphs

SOURCE = host.PROJECT / "tools/rpcrdmactl"
MANUAL = SOURCE / "rpcrdmactl.8"


def in_help(tool, pattern):
    return set(re.findall(pattern, tool.run("--help").stdout, re.MULTILINE))


def commands(tool):
    return in_help(tool, r"^  ([a-z]+(?: [a-z]+)?) ")


def first_words(tool):
    return {command.split()[0] for command in commands(tool)}


def in_manual(section):
    return set(man_paragraphs(section))


def completions(*words):
    script = ('. "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1));'
              ' _rpcrdmactl "$1" "${@: -1}" "${@: -2:1}"; printf "%s\\n" "${COMPREPLY[@]}"')
    return set(filter(None, host.run("bash", "-c", script, "-", SOURCE / "completion.bash",
                                     "rpcrdmactl", *words).splitlines()))


def test_version_is_the_modules(host_tool):
    release = re.search(r'"(.*)"', (host.PROJECT / "include/rpcrdma/version.h").read_text())[1]
    done = host_tool.run("--version")
    assert (done.returncode, done.stdout) == (0, f"rpcrdmactl {release}\n")


@pytest.mark.parametrize("arguments, complaint", [
    ("", "no command"), ("stats", "unknown command 'stats'"), ("status -xh", "'-x'"),
    ("status --nope", "'--nope'"), ("status --json=1", "'--json=1'"),
    ("history extra", "not take 'extra'"), ("history --since soon", "such as 10m"),
    ("history --watch", "history does not take --watch"), ("status --interval 2", "needs --watch"),
    ("status --root", "needs a value"), ("status --root /no/such", "No such file"),
    ("status --root /dev/null", "not a directory"), ("ping", "needs a SERVER"),
    ("ping a b", "not take 'b'"), ("ping a --port 0", "1 to 65535"), ("ping a:65536", "1 to 65535"),
    ("ping a:", "1 to 65535"), ("ping a:/export", "not '/export'"),
    ("ping a --count -1", "--count"),
    ("ping a --size 65537", "68 to 65536"), ("ping a:1 --port 2", "two ports"),
    ("ping [2001:db8::1", "neither"), ("ping :1", "1 to 255"), (f"ping {'a' * 256}", "1 to 255"),
    ("doctor a --root /", "cannot be tested"), ("explain /no/such", "No such file"),
    ("rail", "one of add"), ("rail up", "unknown command 'rail up'"), ("reconnect", "a SERVER"),
    ("rail add 192.0.2.1", "an ALTERNATE"), ("rail add 192.0.2.1 192.0.2", "neither"),
    ("rail apply /no/such", "No such file"), ("reconnect ::1 --from ::2", "needs --to"),
    ("selftest", "a DIRECTORY"), ("selftest /no/such", "No such file"),
    ("selftest /proc", "not on an NFS mount over RDMA"), ("status --yes", "not take --yes"),
    ("explain /", "Is a directory"), ("\x1b[2J", "\\033[2J")], ids=lambda text: text[:24])
def test_wrong_use_is_named(host_tool, arguments, complaint):
    done = host_tool.run(*arguments.split())
    assert (done.returncode, done.stdout) == (2, "") and complaint in done.stderr
    done = host_tool.run("--json", *arguments.split())
    assert done.returncode == 2 and complaint in json.loads(done.stdout)["error"]


def test_output_that_cannot_be_written_is_an_error(host_tool):
    with pytest.raises(host.HarnessError, match="exit 1(.|\n)*No space left"):
        host.run("sh", "-c", '"$0" metrics > /dev/full', host_tool.program)


def test_manual_is_well_formed_and_complete(host_tool):
    assert host.run("groff", "-man", "-ww", "-z", MANUAL) == ""
    assert in_manual("COMMANDS") == in_manual("JSON") == first_words(host_tool)
    assert in_manual("OPTIONS") == in_help(host_tool, r"--[\w-]+")
    checks = "".join(path.read_text() for path in SOURCE.glob("doctor/*.c"))
    assert in_manual("FINDINGS") == set(re.findall(
        r'(?:doctor_report|report_other)\(doctor, [^,]+, "([\w-]+)"', checks))
    families = host_tool.json("metrics", "--root", SOURCE)["metrics"]
    assert in_manual("METRICS") == {family["name"] for family in families}


def test_completion_offers_what_each_command_takes(host_tool, tmp_path):
    assert completions("") == first_words(host_tool) | {"--help", "--version"}
    assert completions("rail", "") == {"add", "del", "list", "apply"}
    options = in_help(host_tool, r"--[\w-]+") - {"--help", "--version"}
    valued = in_help(host_tool, r"(--\w+) [A-Z]")
    for command in map(str.split, commands(host_tool)):
        # These operands stop the command once its options have been accepted.
        taken = {option for option in options if f"not take {option}" not in host_tool.run(
            *command, option + ("=/" if option == "--root" else "=100" * (option in valued)),
            *["surplus"] * 3, *["--yes"] * (option == "--watch")).stderr}
        assert completions(*command, "--") == taken | {"--help"}
    (tmp_path / "my trace.dat").touch()
    assert completions("explain", f"{tmp_path}/") == {f"{tmp_path}/my trace.dat"}
    assert completions("ping", "--port", "") == set()
    (tmp_path / "copy").mkdir()
    assert completions("status", "--root", "=", f"{tmp_path}/") == {f"{tmp_path}/copy"}
    assert completions("ping", "2001:db8::1", "--c") == {"--count"}
