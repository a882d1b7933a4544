# SPDX-License-Identifier: GPL-2.0
"""Reading the documentation, and the sources that it is held against."""

import re

from harness.host import PROJECT

KERNEL_CODE = ("xprtrdma", "svcrdma", "common", "include")


def read_all(*patterns):
    return "".join(path.read_text() for pattern in patterns
                   for path in sorted(PROJECT.glob(pattern)))


def code(*folders):
    """The C sources at any depth of these folders; by default, all that the modules are made of."""
    return read_all(*(f"{folder}/**/*.[ch]" for folder in folders or KERNEL_CODE))


def found(pattern, text):
    return set(re.findall(pattern, text, re.MULTILINE))


def constant(text):
    """A number as the manual writes it, from a literal or from the macro that stands for it."""
    if text.startswith("RPCRDMA_"):
        text, = found(rf"^#define {text}\s+(\d+)U?\b", code())
    return {"PAGE_SIZE": "page size", "U8_MAX": "255", "true": "Y"}.get(text, text)


def section(page, title):
    return read_all(f"Documentation/{page}.md").split(f"\n## {title}\n")[1].split("\n## ")[0]


def first_column(text):
    """The names that head the rows of the tables in `text`."""
    return found(r"`(\w+)`", " ".join(found(r"^\| ([^|]*)\|", text)))


def man_section(title):
    text = read_all("tools/rpcrdmactl/rpcrdmactl.8").replace("\\-", "-")
    return text.split(f".SH {title}\n")[1].split("\n.SH ")[0]


def man_paragraphs(title):
    """The tagged paragraphs of a section of the man page, by the first word of their tags."""
    return dict(re.match(r'\.B\w? (?:-\w ", " )?"?([\w-]+).*\n((?s:.*))', text).groups()
                for text in man_section(title).split(".TP\n")[1:])


def bold(roff):
    words = found(r"^\.B (\w+)$", roff)
    for line in found(r"^\.BR (.*)", roff):
        words |= set(re.findall(r'"[^"]*"|\S+', line)[::2])
    return words


def abi(file):
    """What the ABI says of a status file. "" is the directory, and so what all files share."""
    entries = re.split(r"\n\n(?=What:)", read_all("Documentation/ABI/procfs-rpcrdma"))
    entry, = (entry for entry in entries if f"/proc/net/xprtrdma/{file}\n" in entry)
    return entry


def abi_fields(file):
    """The names in the entry's first table."""
    return found(r"^\t\t([a-z_]+)(?:  |$)", re.split(r"\t\t=+  =+", abi(file))[1])


def abi_examples(file):
    return [dict(field.split("=") for field in line.split())
            for line in re.findall(r"^\t\t  (\w+=.*)", abi(file), re.MULTILINE)]
