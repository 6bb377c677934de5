/* letter/body/xml/xml.h: XML as fields. docs/reference/bodies.md has the mapping. */
#pragma once
#include "letter/body/format.h"

extern const BodyFormat xml_format;

/* A node's source has an XmlElement as its type, if the node stands for one or for the document. */
MUST_USE bool xml_write(const BodyInput *input, const BodyNode *root, GString *out, Error *err);
