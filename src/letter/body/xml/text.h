/* letter/body/xml/text.h: a patch's names and text, as they are written in XML. */
#pragma once
#include "letter/body/formats/rewriter.h"
#include "letter/body/xml/document.h"

typedef struct {
    Rewriter *base;
    bool wants_ascii;
} XmlWriter;

/* A string, or a number or a boolean as it is spelt. */
MUST_USE bool xml_text_of(const XmlWriter *writer, const BodyNode *node, Bytes *text);
MUST_USE bool xml_check_name(const XmlWriter *writer, Bytes name);

/* Inside an attribute's `quote`, or for 0 inside an element. */
void xml_put_escaped(const XmlWriter *writer, Bytes text, char quote);
/* In the place of `old`, the content of an element without children. Its comments stay, and so does
 * its being CDATA. */
void xml_put_text(const XmlWriter *writer, Bytes text, Bytes old);
