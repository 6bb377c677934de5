"""Each check of tests/layout.py can fail, and lets the nearest sound case pass."""

from pathlib import Path

import pytest

from layout import FILES_IN_A_FOLDER, problems_of

pytestmark = pytest.mark.quick


def problems(texts):
    return problems_of({Path(name): text for name, text in texts.items()})


def function(name, body):
    return f"void {name}(void)\n{{\n    {body}\n}}\n"


def test_a_folder_must_be_known():
    assert problems({"misc/a.c": ""}) == ["src/misc/a.c is in none of the known folders"]
    assert problems({"base/a.c": "", "main.c": ""}) == []


def test_a_folder_includes_only_those_before_it():
    assert problems({"base/a.h": '#include "store/b.h"\n'}) == [
        "src/base/a.h includes store/, which comes after its own folder"
    ]
    assert problems({"store/a.h": '#include "base/b.h"\n#include "store/c.h"\n'}) == []


def test_a_library_stays_in_the_folder_that_wraps_it():
    assert problems({"store/a.c": "#include <libpq-fe.h>\n"}) == [
        "src/store/a.c includes libpq-, which belongs to src/store/pg"
    ]
    assert problems({"store/pg/a.c": "#include <libpq-fe.h>\n"}) == []


def test_a_folder_holds_only_so_many_c_files():
    full = {f"base/{number}.c": "" for number in range(FILES_IN_A_FOLDER)}

    assert problems(full | {"base/a.c": ""}) == [
        f"src/base has {FILES_IN_A_FOLDER + 1} .c files: split it"
    ]
    assert problems(full | {"base/a.h": "", "base/below/a.c": ""}) == []


def test_files_do_not_call_each_other_in_a_circle():
    chain = {"base/a.c": function("one", "two();"), "base/b.c": function("two", "three();")}

    assert problems(chain | {"base/c.c": function("three", "one();")}) == [
        "these call each other in a circle: base/a.c -> base/b.c -> base/c.c -> base/a.c"
    ]
    assert problems(chain | {"base/c.c": function("three", '/* one() */ x->one("one");')}) == []
