"""SIGHUP names what it has read and cannot apply."""

import signal

import yaml

from harness.waiting import wait_until


def reload(dlo, config):
    """The keys that the log says wait for a restart."""
    before = len(dlo.log_records())
    reloads = dlo.logs().count("alerts reloaded")
    dlo.config_path.write_text(yaml.safe_dump(config))
    dlo.process.popen.send_signal(signal.SIGHUP)
    wait_until(lambda: dlo.logs().count("alerts reloaded") > reloads, "the reload")
    return [record["keys"] for record in dlo.log_records()[before:] if "keys" in record]


def test_changes_that_need_a_restart_are_named_until_they_are_undone(start_dlo):
    first = {"fixers": {"mend": "http://127.0.0.1:1/?key=hunter2"}, "plan_lifetime": "1h"}
    dlo = start_dlo(first)
    rules = {"rules": [{"name": "noise", "match": "queue:noise", "discard": True}]}
    changed = {"fixers": {"mend": "http://127.0.0.1:1/?key=hunter3"}, "keys": {"order": "body./id"}}

    assert reload(dlo, first | rules | {"plan_lifetime": "60m"}) == []
    assert reload(dlo, changed) == reload(dlo, changed) == ["keys.order, fixers.mend.url"]
    assert dlo.json("status")[0]["restartKeys"] == ["keys.order", "fixers.mend.url"]
    assert "keys.order has changed" in dlo.cli("status").stdout
    assert "hunter" not in dlo.logs()
    assert reload(dlo, first) == dlo.json("status")[0]["restartKeys"] == []
