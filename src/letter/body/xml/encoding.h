/* letter/body/xml/encoding.h: which character set a document is in. expat knows only four. */
#pragma once
#include "letter/body/format.h"

typedef struct {
    const char *charset; /* What to convert from and back to, or NULL for UTF-8. */
    /* Its readers may take it for another set than it is in, so what is added must be ASCII. */
    bool wants_ascii;
} XmlEncoding;

XmlEncoding xml_encoding(Arena *arena, const BodyInput *input);
/* Whether it begins as XML does, in any set. A page of HTML does not. */
bool xml_has_magic(Bytes bytes);
/* A NULL set is UTF-8. False when the text does not fit either of them. */
MUST_USE bool xml_convert(Arena *arena, Bytes text, const char *from, const char *to, Bytes *out);
