/* letter/body/xml/document.h: XML's elements, with the bytes that each came from. */
#pragma once
#include "letter/body/format.h"

#define XML_TEXT_NAME "#text"

typedef struct {
    Bytes name;   /* With its prefix. */
    Bytes value;  /* Unescaped. */
    Bytes source; /* From the white space before it to its closing quote. */
} XmlAttribute;

typedef struct XmlElement XmlElement;
struct XmlElement {
    Bytes name; /* With its prefix. The document, which holds the root, has none. */
    Bytes source;
    Bytes content; /* The part of `source` between the tags. */
    Bytes text;    /* Unescaped, and empty if it is only white space between elements. */
    XmlAttribute *attributes;
    size_t attribute_count;

    XmlElement *parent;
    XmlElement *first_child;
    XmlElement *next;
    XmlElement *next_namesake; /* The next sibling of the same local name. */
    bool follows_namesake;
};

/* `text` is in UTF-8, whatever it declares. The result points into it and into `arena`. */
MUST_USE bool xml_parse(Arena *arena, Bytes text, size_t values_max, XmlElement **document,
                        Error *err);
/* Whether it is well formed, and declares each prefix that it uses. */
bool xml_has_sound_namespaces(Bytes text);

Bytes xml_local_name(Bytes name);
bool xml_declares_namespace(Bytes attribute_name);
/* The length of the white space that it begins with. */
size_t xml_space_length(Bytes text);
