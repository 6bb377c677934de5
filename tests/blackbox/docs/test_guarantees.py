"""The manual names only tests that exist, and leaves no promise or fault without one."""

import re

import pytest

from harness.paths import ROOT

pytestmark = pytest.mark.quick

GUARANTEES = (ROOT / "docs/reference/guarantees.md").read_text()
PAGE = (ROOT / "docs/development/guarantee-tests.md").read_text()
REFERENCE = re.compile(r"`([\w/]+)::(\w*)`")


def names_in(file):
    folder, _, name = file.rpartition("/")
    path, pattern = ROOT / f"tests/blackbox/{folder}/test_{name}.py", r"^def test_(\w+)"
    if not path.exists():
        path, pattern = ROOT / f"tests/{file}_test.c", r"^static void (\w+)\(.*void \*\*"
    return re.findall(pattern, path.read_text(), re.MULTILINE) if path.exists() else []


def is_sound(file, words):
    found = [name for name in names_in(file) if words in name]
    return len(found) == 1 if words else bool(found)


def test_each_reference_names_one_test_or_a_file_of_tests():
    references = REFERENCE.findall(PAGE)
    assert len(references) == PAGE.count("::")
    assert [reference for reference in references if not is_sound(*reference)] == []


def test_each_promise_and_each_fault_has_a_test():
    promises, faults = (
        re.findall(r"^\| \d+ \|.*", table, re.MULTILINE) for table in PAGE.split("## Faults")
    )
    assert (len(promises), len(faults)) == (8, 32)
    assert all(REFERENCE.search(text) for text in promises + faults)
    promised = re.findall(r"^## (\d)\. (.*)", GUARANTEES, re.MULTILINE)
    assert [tuple(row[2:].split(" | ")[:2]) for row in promises] == promised
