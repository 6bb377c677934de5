"""No change of any kind is made without its audit entry."""

from harness.cold import archived, export, folder_config, load, old_letter
from harness.draining import rabbit_config
from harness.letters import report
from harness.ports import free_port
from harness.replays import plan, start


def test_no_change_is_made_while_the_audit_log_takes_no_entry(start_dlo, tmp_path):
    config = folder_config(tmp_path) | rabbit_config(f"amqp://127.0.0.1:{free_port()}")
    dlo = start_dlo(config | {"roles": ["api", "housekeeping"]})
    load(dlo, [old_letter(0)])
    dlo.cli("archive", "run")
    load(dlo, [old_letter(1)])
    cause = report(dlo, "payments").cause_id
    planned = plan(dlo, "state:open").job_id
    running, paused = start(dlo, "state:open"), start(dlo, "state:open")
    dlo.call("PauseJob", id=paused)

    def everything():
        jobs = [dlo.call("GetJob", id=each) for each in (planned, running, paused)]
        return export(dlo), dlo.call("ListCauses"), jobs

    before = everything()
    dlo.database.sql(
        "ALTER TABLE audit ADD CONSTRAINT no_entry CHECK (action IN ('read', 'export')) NOT VALID"
    )

    for method, request in [
        ("DiscardLetters", {"query": "state:open"}),
        ("ConfirmLetters", {"query": "state:open"}),
        ("ReopenLetters", {"query": "state:discarded"}),
        ("UpdateCause", {"id": cause, "muted": True}),
        ("UpdateCause", {"id": cause, "cause_note": "known"}),
        ("StartReplay", {"job_id": planned}),
        ("PauseJob", {"id": running}),
        ("ResumeJob", {"id": paused}),
        ("SetJobRate", {"id": running, "rate": 5}),
        ("CancelJob", {"id": running}),
        ("ImportLetters", {"letters": [old_letter(2)]}),
    ]:
        assert "no_entry" in dlo.refusal(method, request).details(), method
    for command in (
        ["erase", "queue:payments", "--yes"],
        ["archive", "restore", "key.order:0", "--yes"],
        ["archive", "run"],
    ):
        assert "no_entry" in dlo.cli(*command, status=1).stderr, command

    assert everything() == before
    assert archived(dlo, "key.order:0")
