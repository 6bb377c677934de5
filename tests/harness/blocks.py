"""Reads the store's blocks as docs/reference/store-format.md describes them."""

import subprocess

from harness.postgres import Database
from harness.tools import require_tool


def _frames(content: bytes) -> bytes:
    frames, at = b"", 1
    while at < len(content):
        size = shift = 0
        while True:
            size |= (content[at] & 0x7F) << shift
            at, shift = at + 1, shift + 7
            if content[at - 1] < 0x80:
                break
        frames, at = frames + content[at : at + size], at + size
    return frames


def unpacked_blocks(database: Database) -> bytes:
    """All that they hold, as `zstd -d` gives it."""
    frames = b"".join(_frames(each) for (each,) in database.sql("SELECT content FROM block"))
    command = [require_tool("zstd"), "-dcq"]
    return frames and subprocess.run(command, input=frames, capture_output=True, check=True).stdout


def damage_block_of(database: Database, letter: str) -> None:
    database.sql(
        "UPDATE block SET content = '\\x03ff' WHERE id IN"
        " (SELECT unnest(ARRAY[report_block, copy_block]) FROM letter WHERE id = %s)",
        [letter],
    )
