"""All that a store holds, as the API shows it."""

from typing import Any

from google.protobuf.json_format import MessageToDict

from harness.api import Client
from harness.letters import search_ids

PREFIX = "stored"


def snapshot(dlo: Client) -> dict[str, Any]:
    letters = [dlo.call("GetLetter", id=each) for each in search_ids(dlo)]
    return {
        "letters": [MessageToDict(each.letter) for each in letters],
        "causes": {each.cause.id: MessageToDict(each.cause) for each in letters},
        "jobs": [MessageToDict(job) for job in dlo.call("ListJobs").jobs],
        "audit": [
            MessageToDict(entry)
            for entry in dlo.call("ListAuditEntries", only_changes=True).entries
        ],
    }


def without_additions(current: Any, recorded: Any) -> Any:
    """`current`, less the fields that `recorded` does not have."""
    if isinstance(current, dict) and isinstance(recorded, dict):
        return {k: without_additions(v, recorded[k]) for k, v in current.items() if k in recorded}
    if isinstance(current, list) and isinstance(recorded, list) and len(current) == len(recorded):
        return list(map(without_additions, current, recorded))
    return current
