"""Runs clang-tidy on the C files given, except those that have passed just as they are now.

    python -m tidy BUILD_FOLDER FILE...

A pass is remembered in BUILD_FOLDER/passed, under a hash of all that it depends on: clang-tidy,
its settings, the file's compile command, and the bytes of the file and of each header it includes.
"""

import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

# gcc owns the compiler warnings; clang would only add false ones about cleanup attributes.
COMMAND = ["clang-tidy", "--quiet", "--extra-arg=-w", "--extra-arg=-D_GNU_SOURCE"]


class Tidy:
    def __init__(self, build: Path) -> None:
        self._build = build
        entries = json.loads((build / "compile_commands.json").read_text())
        self._entries = {Path(entry["file"]).resolve(): entry for entry in entries}
        self._hash_of = cache(lambda path: hashlib.sha256(Path(path).read_bytes()).hexdigest())
        (build / "passed").mkdir(exist_ok=True)

    def _key(self, file: Path) -> str | None:
        """None when the build does not compile the file, or a header is missing."""
        if not (entry := self._entries.get(file)):
            return None
        words = shlex.split(entry["command"])
        listing = [*words[: words.index("-o")], "-M", file]
        rule = subprocess.run(listing, cwd=entry["directory"], capture_output=True, text=True)
        if rule.returncode != 0:
            return None
        included = shlex.split(rule.stdout.replace("\\\n", " "))[1:]
        inputs = [shutil.which(COMMAND[0])]
        inputs += [path for folder in file.parents for path in folder.glob(".clang-tidy")]
        inputs += [Path(entry["directory"], name) for name in included]
        facts = [COMMAND, words, [(path, self._hash_of(path)) for path in inputs]]
        return hashlib.sha256(repr(facts).encode()).hexdigest()

    def check(self, file: Path) -> bool:
        key = self._key(file)
        if key and (self._build / "passed" / key).exists():
            return True
        done = subprocess.run([*COMMAND, "-p", self._build, file], capture_output=True, text=True)
        output = re.sub(r"(?m)^\d+ warnings? generated\.\n", "", done.stdout + done.stderr)
        print(output, end="", flush=True)
        if key and done.returncode == 0:
            (self._build / "passed" / key).touch()
        return done.returncode == 0


def check_all(build: Path, files: list[Path]) -> bool:
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads:
        passed = list(threads.map(Tidy(build).check, (file.resolve() for file in files)))
    return all(passed)


if __name__ == "__main__":
    sys.exit(not check_all(Path(sys.argv[1]), [Path(name) for name in sys.argv[2:]]))
