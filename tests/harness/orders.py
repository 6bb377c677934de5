"""Orders in Avro behind a registry, with a business key, and what the store has of them."""

from typing import Any

from harness.letters import report
from harness.registry import avro_body
from harness.server import Dlo
from harness.waiting import wait_until

ORDER = {
    "type": "record",
    "name": "Order",
    "fields": [{"name": "order", "type": "string"}, {"name": "customer", "type": "string"}],
}
# The hashes of store/letters/hashes.h.
AWAITS_SCHEMA = 0x5C4E3A01
UNDECODED = 0x5C4E3A02


def orders_config(url: str, **settings: Any) -> dict[str, Any]:
    decoder = {"match": "queue:orders*", "registry": url} | settings
    return {"keys": {"order": "body./order"}, "decoders": [decoder]}


def order_body(order: str, schema_id: int = 1, schema: Any = ORDER) -> bytes:
    return avro_body(schema_id, schema, {"order": order, "customer": "ann"})


def report_order(dlo: Dlo, order: str, queue: str = "orders", **options: Any) -> str:
    return str(report(dlo, queue, body=order_body(order, **options)).id)


def counted(dlo: Dlo, query: str) -> tuple[int, int]:
    """How many match, and how many are unknown."""
    pages = list(dlo.pages("CountLetters", query=query))
    return sum(page.count for page in pages), sum(page.unknown_count for page in pages)


def problem(dlo: Dlo, letter: str) -> str:
    return str(dlo.call("GetLetter", id=letter).body_reading.problem)


def _value(dlo: Dlo, statement: str) -> Any:
    return dlo.database.sql(statement)[0][0]


def marked_blocks(dlo: Dlo, marker: int) -> int:
    return int(_value(dlo, f"SELECT count(*) FROM block WHERE hashes @> '{{{marker}}}'"))


def kept_schemas(dlo: Dlo) -> int:
    return int(_value(dlo, "SELECT count(*) FROM kept_schema"))


def await_schemas(dlo: Dlo) -> None:
    """It reads no letter through dlo, which would ask for the schemas."""
    wait_until(lambda: marked_blocks(dlo, AWAITS_SCHEMA) == 0, "no letter to await a schema")


def await_whole_index(dlo: Dlo) -> None:
    """Cuts short the time that dlo leaves to other replicas before it indexes earlier letters."""
    latest = _value(dlo, "SELECT id::text FROM letter ORDER BY id DESC LIMIT 1")
    after_it = f"{latest[:19]}ffff-ffffffffffff"
    dlo.database.sql(f"UPDATE business_key SET indexed_since = least(indexed_since, '{after_it}')")
    partial = "SELECT count(*) FROM business_key WHERE indexed_since::text > '00000001'"
    wait_until(lambda: _value(dlo, partial) == 0, "earlier letters to be indexed")
