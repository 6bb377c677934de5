"""Old letters, which only an import can make, and short ways to archive them and look at them."""

import base64
import json
import subprocess
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from harness.server import Dlo
from harness.tools import require_tool

MARCH = datetime(2024, 3, 5, tzinfo=UTC)
APRIL = datetime(2024, 4, 5, tzinfo=UTC)
KEYS = {"order": "body./orderId"}


def old_letter(
    number: int, state: str = "DISCARDED", start: datetime = MARCH, **fields: Any
) -> Any:
    """Received `number` minutes after `start`."""
    body = json.dumps({"orderId": number}).encode()
    return {
        "state": f"STATE_{state}",
        "receiveTime": (start + timedelta(minutes=number)).isoformat(),
        "origin": {"queue": "orders"},
        "message": {"id": f"m-{number}", "body": base64.b64encode(body).decode()},
        "failure": {"reason": "REASON_ERROR", "type": "Timeout", "text": f"order {number} failed"},
    } | fields


def as_lines(letters: Iterable[Any]) -> str:
    return "".join(json.dumps(letter) + "\n" for letter in letters)


def load(dlo: Dlo, letters: Iterable[Any] | str) -> Any:
    """Imports letters or their lines, and gives the counts."""
    return dlo.json(
        "import", "-", stdin=letters if isinstance(letters, str) else as_lines(letters)
    )[0]


def export(dlo: Dlo, *query: str) -> str:
    return str(dlo.cli("export", *query).stdout)


def parse(lines: str) -> list[Any]:
    return [json.loads(line) for line in lines.split("\n") if line]


def archived(dlo: Dlo, *query: str) -> list[Any]:
    return dlo.json("archive", "search", *query, "--limit", 0)


def message_ids(letters: Iterable[Any]) -> list[str]:
    return [letter["message"]["id"] for letter in letters]


def folder_config(folder: Path, **settings: Any) -> dict[str, Any]:
    archive = {"url": folder.as_uri(), "automatic": False, "file_letters": 10}
    return {"keys": KEYS, "archive": archive | settings}


def unzstd(folder: Path) -> str:
    """Every line of every file, as `zstd -d` gives them."""
    files = sorted(folder.glob("*/*.jsonl.zst"))
    command = [require_tool("zstd"), "-dcq", *files]
    return subprocess.run(command, capture_output=True, check=True).stdout.decode() if files else ""
