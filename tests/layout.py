"""Checks the order and sizes of the folders in src/, and for circles of calls between files."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1] / "src"
# A folder includes only those before it. docs/architecture.md says what each is for.
FOLDERS = [
    *("base", "json", "protobuf", "net", "telemetry", "letter", "job", "config", "access", "store"),
    *("schemas", "broker", "ingest", "archive", "search", "triage", "replay", "watch", "api"),
    *("server", "cli"),
]
FILES_IN_A_FOLDER = 16
# A library's types stay in the folder that wraps it.
LIBRARIES = {"libpq-": "store/pg", "librdkafka/": "broker/kafka", "amqp": "broker/rabbitmq"}
# What reads letters. A handler asks search/ instead, which knows who is reading.
LETTER_READS = re.compile(
    r"store/letters/(?:search|letters)\.h|archive/scan\.h"
    r"|\b(?:search_step|scan_step|letters_load|letter_get|archive_get)\b"
)

NOT_CODE = re.compile(r'/\*.*?\*/|"(?:\\.|[^"\\\n])*"', re.DOTALL)
FUNCTION = re.compile(r"^(?!static|typedef|#)\w[^\n(=;]*?\b([a-z]\w*)\([^;{]*\)\n\{", re.MULTILINE)


def check_includes(name: Path, text: str) -> Iterator[str]:
    if name.parts[0] not in (*FOLDERS, "main.c"):
        yield f"src/{name} is in none of the known folders"
    elif name.parts[0] != "main.c":
        later = FOLDERS[FOLDERS.index(name.parts[0]) + 1 :]
        for folder in re.findall(r'^#include "(\w+)/', text, re.MULTILINE):
            if folder in later:
                yield f"src/{name} includes {folder}/, which comes after its own folder"
    if name.parts[0] == "api":
        for read in LETTER_READS.findall(text):
            yield f"src/{name} uses {read}: letters are read through search/"
    for library, owner in LIBRARIES.items():
        if f"#include <{library}" in text and not name.is_relative_to(owner):
            yield f"src/{name} includes {library}, which belongs to src/{owner}"


def check_calls(texts: dict[Path, str]) -> Iterator[str]:
    code = {name: NOT_CODE.sub("", text) for name, text in texts.items() if name.suffix == ".c"}
    homes = {function: name for name in code for function in FUNCTION.findall(code[name])}
    calls = {}
    for name, text in code.items():
        own = set(re.findall(r"^static [^\n(=]*?(\w+)\(", text, re.MULTILINE))
        words = set(re.findall(r"(?<![.>\w])\w+", text)) - own
        calls[name] = {homes[word] for word in words if word in homes} - {name}
    while True:
        try:
            TopologicalSorter(calls).prepare()
            return
        except CycleError as error:
            circle = error.args[1][::-1]
            yield "these call each other in a circle: " + " -> ".join(map(str, circle))
            calls[circle[0]].remove(circle[1])


def problems_of(texts: dict[Path, str]) -> list[str]:
    """`texts` has each file by its path below src/."""
    sizes = Counter(name.parent for name in texts if name.suffix == ".c")
    return [
        *(problem for name, text in texts.items() for problem in check_includes(name, text)),
        *(
            f"src/{folder} has {size} .c files: split it"
            for folder, size in sizes.items()
            if size > FILES_IN_A_FOLDER
        ),
        *check_calls(texts),
    ]


if __name__ == "__main__":
    found = problems_of(
        {path.relative_to(SOURCE): path.read_text() for path in sorted(SOURCE.rglob("*.[ch]"))}
    )
    sys.exit("\n".join(found) or None)
