"""scripts/lint skips a C file only while nothing that its verdict depends on has changed."""

import json

import pytest

from harness.tools import require_tool
from tidy import check_all

pytestmark = pytest.mark.quick
SETTINGS = "{Checks: '-*,%s', WarningsAsErrors: '*'}"


def compile_with(folder, flags):
    entry = {"directory": str(folder), "file": str(folder / "a.c")}
    entry["command"] = f"cc {flags} -o a.o -c a.c"
    (folder / "compile_commands.json").write_text(json.dumps([entry]))


def passes(folder):
    return check_all(folder, [folder / "a.c"])


@pytest.fixture
def folder(tmp_path):
    require_tool("clang-tidy")
    (tmp_path / ".clang-tidy").write_text(SETTINGS % "cert-env33-c")
    (tmp_path / "a.h").write_text("int system(const char *), puts(const char *), rand(void);\n")
    (tmp_path / "a.c").write_text('#include "a.h"\nint f(void) { return SAY("hi") + rand(); }\n')
    compile_with(tmp_path, "-DSAY=puts")
    assert passes(tmp_path)
    return tmp_path


def test_a_file_that_passed_is_not_checked_again(folder):
    (record,) = (folder / "passed").iterdir()
    written = record.stat().st_mtime_ns

    assert passes(folder)
    assert [each.stat().st_mtime_ns for each in (folder / "passed").iterdir()] == [written]


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("a.c", "SAY", "system"),
        ("a.h", ";", ";\n#define puts system"),
        ("compile_commands.json", "=puts", "=system"),
        (".clang-tidy", "cert-env33-c", "cert-msc30-c"),
    ],
)
def test_a_change_is_noticed_and_a_failure_is_never_remembered(folder, name, old, new):
    (folder / name).write_text((folder / name).read_text().replace(old, new))

    assert [passes(folder), passes(folder)] == [False, False]
