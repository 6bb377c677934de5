"""The .deb and `cmake --install`: what they hold, and the main job run from each."""

import gzip
import os
import shlex
from pathlib import Path

import pytest

from harness.letters import count, report
from harness.paths import ROOT
from harness.process import run
from harness.tools import require_tool
from harness.waiting import wait_until
from harness.web import fetch

pytestmark = pytest.mark.optimised


@pytest.fixture(scope="module")
def package():
    return ROOT / run([ROOT / "scripts/package"], {"DLO_CACHE": os.environ["DLO_CACHE"]}).strip()


@pytest.fixture(scope="module")
def unpacked(package, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unpacked")
    run(["dpkg-deb", "--extract", package, folder])
    return folder / "usr"


@pytest.fixture(scope="module")
def installed(package, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed") / "usr"
    run(["cmake", "--install", package.parent, "--prefix", folder])
    return folder


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def brokers_section(amqp, dead):
    return f"brokers:\n  rabbit: {{url: '{amqp.node.url()}', drain: [{dead}]}}\n"


def run_main_job(dlo, program, amqp, work):
    amqp.send(work, b"drained")
    amqp.reject(work)
    report(dlo, work, body=b"reported")
    wait_until(lambda: count(dlo) == 2, "the drain to store its letter")
    assert b"<script" in fetch(dlo, "/").body, "the console is missing"
    server = f"--server={dlo.address}"
    assert work in run([program, "causes", server], cwd="/")
    run([program, "replay", f"queue:{work}", "--yes", server], cwd="/")
    assert sorted(message.body for message in amqp.take_all(work)) == [b"drained", b"reported"]


def test_both_hold_the_same_files(unpacked, installed):
    protos = {f"share/dlo/proto/dlo/{name}" for name in files_in(ROOT / "proto/dlo")}
    assert files_in(unpacked) == files_in(installed)
    assert {name for name in files_in(unpacked) if not name.startswith("share/doc/")} == protos | {
        "bin/dlo",
        "lib/systemd/system/dlo.service",
        "lib/sysusers.d/dlo.conf",
        "share/dlo/dlo.yaml",
        "share/man/man1/dlo.1.gz",
        "share/bash-completion/completions/dlo",
        "share/zsh/vendor-completions/_dlo",
        "share/fish/vendor_completions.d/dlo.fish",
    }


def test_it_depends_on_libraries_and_on_no_build_tools(package):
    depends = run(["dpkg-deb", "--field", package, "Depends"])
    names = {each.split()[0] for each in depends.split(",")}
    assert {"libc6", "libpq5", "librabbitmq4", "librdkafka1", "libprotobuf-c1"} <= names
    assert [name for name in names if name.endswith("-dev")] == []


def test_the_man_page_renders_without_a_warning(unpacked):
    roff = gzip.decompress((unpacked / "share/man/man1/dlo.1.gz").read_bytes()).decode()
    groff = f"{require_tool('groff')} -man -ww -Tutf8 -P-cbou 2>&1"
    page = run(["sh", "-c", groff], input=roff)
    assert "warning:" not in page
    for expected in ("dlo jobs rate ID", "--canary N", "--server HOST:PORT", "label.NAME:"):
        assert expected in page


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("sea", "search"), ("causes mu", "mute"), ("causes mute ab --no", "--note")],
)
def test_fish_and_zsh_complete_commands_and_flags(unpacked, typed, offered):
    script = f"source {unpacked}/share/fish/*/dlo.fish; complete -C 'dlo {typed}'"
    assert run([require_tool("fish"), "--no-config", "-c", script]).split("\t")[0] == offered

    # zsh's own _describe works only inside its line editor.
    script = f"""fpath=({unpacked}/share/zsh/vendor-completions); autoload _dlo
        _describe() {{ print -l -- ${{(M)choices:#$PREFIX*}} }}
        words=(dlo {typed}); CURRENT=$#words; PREFIX=$words[-1]; _dlo"""
    assert run([require_tool("zsh"), "-f", "-c", script]).split(":")[0] == offered


@pytest.mark.parametrize("how", ["unpacked", "installed"])
def test_the_main_job_runs_from_it(how, request, start_dlo, amqp, work, dead, tmp_path):
    prefix = request.getfixturevalue(how)
    config = (prefix / "share/dlo/dlo.yaml").read_text() + brokers_section(amqp, dead)
    program, data = prefix / "bin/dlo", ["--data-dir", tmp_path / "data"]
    dlo = start_dlo(config, database=None, program=program, arguments=data, cwd="/")
    run_main_job(dlo, program, amqp, work)


@pytest.mark.skipif(
    "DLO_TEST_ROOT" not in os.environ, reason="optional: see docs/development/README.md"
)
def test_apt_installs_it_in_a_clean_root(package, start_dlo, amqp, work, dead, tmp_path):
    root = Path(os.environ["DLO_TEST_ROOT"]).resolve()
    (root / "tmp/dlo.deb").write_bytes(package.read_bytes())
    policy = root / "usr/sbin/policy-rc.d"  # Keeps apt from starting the system's PostgreSQL.
    policy.write_text("#!/bin/sh\nexit 101\n")
    policy.chmod(0o755)
    apt = ["chroot", root, "apt-get", "--yes"]
    quiet = {"DEBIAN_FRONTEND": "noninteractive", "LC_ALL": "C"}
    run([*apt, "update"])
    run([*apt, "install", "/tmp/dlo.deb"], quiet)

    with (root / "etc/dlo/dlo.yaml").open("a") as config:
        config.write(brokers_section(amqp, dead))
    program = tmp_path / "dlo"
    enter = ["unshare", f"--mount-proc={root}/proc", "chroot", "--userspec=dlo:dlo", str(root)]
    program.write_text(f'#!/bin/sh\nexec {shlex.join(enter)} /usr/bin/dlo "$@"\n')
    program.chmod(0o755)
    dlo = start_dlo(database=None, program=program, arguments=["--config", "/etc/dlo/dlo.yaml"])
    run_main_job(dlo, program, amqp, work)
    dlo.stop()

    run([*apt, "purge", "dlo"], quiet)
    assert not (root / "etc/dlo").exists()
    assert (root / "var/lib/dlo/postgres/data").is_dir()
