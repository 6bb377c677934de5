"""dlo reads XML as Python's ElementTree does, and a patch gives what lxml would write.

DLO_TEST_SEED chooses other documents.
"""

import os
import random
from collections import defaultdict
from xml.etree import ElementTree

import pytest
from lxml import etree

from harness.bodies import fields_of, reading_of, replay_patched, report_bodies, unknown
from harness.draining import rabbit_config
from harness.letters import count

pytestmark = pytest.mark.quick

NAMES = ["a", "b", "größe", "{urn:shop}a", "{urn:bank}c"]


class Documents(random.Random):
    def text(self):
        return "".join(self.choices("ab <>&\"'\t\r\n]é订😀", k=self.randrange(1, 12)))

    def element(self, depth, width):
        attributes = {name: self.text() for name in self.sample("xyz", self.randrange(3))}
        element = etree.Element(self.choice(NAMES), attributes)
        for _ in range(width if depth else 0):
            element.append(self.element(depth - 1, self.randrange(4)))
            if self.random() < 0.2:
                element.append(etree.Comment(" <note> "))
        if len(element) == 0:
            element.text = self.choice([None, self.text(), self.text()])
        return element

    def document(self, width):
        root = self.element(3, width)
        etree.indent(root, self.choice(["", "\t", "  "]))
        return root


def local_name(element):
    return element.tag.rpartition("}")[2]


def shown(element):
    children = defaultdict(list)
    for child in element:
        children[local_name(child)].append(shown(child))
    fields = {f"@{name}": value for name, value in element.attrib.items()}
    fields |= {name: each if len(each) > 1 else each[0] for name, each in children.items()}
    if not fields:
        return element.text or ""
    return fields | ({"#text": element.text} if element.text and not children else {})


def pointer_to(element):
    """With an index at every step, also where there is only one element."""
    parent, name = element.getparent(), local_name(element)
    if parent is None:
        return f"/{name}"
    return f"{pointer_to(parent)}/{name}/{parent.findall(f'{{*}}{name}').index(element)}"


def edit(documents, element):
    """Changes the element, and gives the operation that does the same."""
    value, name = documents.text(), documents.choice("xyzw")
    if len(element) == 0 and documents.random() < 0.5:
        element.text = value
        return {"op": "add", "path": f"{pointer_to(element)}/#text", "value": value}
    if name in element.attrib and documents.random() < 0.5:
        del element.attrib[name]
        return {"op": "remove", "path": f"{pointer_to(element)}/@{name}"}
    element.set(name, value)
    return {"op": "add", "path": f"{pointer_to(element)}/@{name}", "value": value}


@pytest.fixture(scope="module")
def server(start_module_dlo, rabbitmq):
    return start_module_dlo(rabbit_config(rabbitmq.url()))


@pytest.fixture
def documents():
    seed = os.environ.get("DLO_TEST_SEED", "1")
    print(f"DLO_TEST_SEED={seed}")
    return Documents(seed)


def test_any_document_is_read_in_any_character_set(server, documents, unique_name):
    charsets = ["utf-8", "utf-16", "iso-8859-1", "windows-1252"]
    bodies = [
        etree.tostring(documents.document(documents.randrange(5)), encoding=charset)
        for charset in charsets * 25
    ]

    for letter, body in zip(report_bodies(server, unique_name, bodies), bodies, strict=True):
        root = ElementTree.fromstring(body)
        assert fields_of(server, letter) == {local_name(root): shown(root)}


@pytest.mark.parametrize("charset", ["utf-8", "utf-16"])
def test_a_patch_gives_the_bytes_that_lxml_would(server, documents, amqp, charset):
    queue, root = amqp.queue("q"), documents.document(60)
    report_bodies(server, queue, [etree.tostring(root, encoding=charset)])
    patch = [edit(documents, each) for each in root.iter("{*}*") if documents.random() < 0.5]

    bodies, reasons = replay_patched(server, amqp, queue, patch)

    assert reasons == []
    assert bodies == [etree.tostring(root, encoding=charset)]


def test_one_pointer_fits_one_item_or_several(server, amqp):
    queue = amqp.queue("q")
    orders = [
        b"<order><item><price>5</price></item></order>",
        b"<order><item><price unit='EUR'>5</price></item><item/></order>",
    ]
    report_bodies(server, queue, orders)
    for pointer in ("item/price", "item/0/price", "item/0/price/#text"):
        assert count(server, f"queue:{queue} body./order/{pointer}:<10") == 2

    path = "/order/item/0/price"
    patch = [{"op": "test", "path": path, "value": "5"}, {"op": "add", "path": path, "value": 6}]
    bodies, _ = replay_patched(server, amqp, queue, patch)

    assert bodies == [order.replace(b"5", b"6") for order in orders]


def test_escaped_text_and_the_character_set_of_the_content_type_are_searched(server, unique_name):
    body = "<a><name>O&apos;Brien</name><town>Köln</town></a>".encode("latin-1")
    report_bodies(server, unique_name, [body], content_type="text/xml; charset=ISO-8859-1")

    assert count(server, f'queue:{unique_name} body./a/town:Köln mentions:"o\'brien"') == 1


def test_a_doctype_is_not_expanded(server, unique_name, tmp_path):
    secret = tmp_path / "secret"
    secret.write_text("hidden")
    entities = ['"hid&#100;en"', f'SYSTEM "{secret.as_uri()}"']
    bodies = [f"<!DOCTYPE a [<!ENTITY e {each}>]><a>&e;</a>".encode() for each in entities]

    for letter in report_bodies(server, unique_name, bodies):
        assert "it has a DOCTYPE" in reading_of(server, letter).problem
    assert unknown(server, f"queue:{unique_name} body./a:hidden") == 2
