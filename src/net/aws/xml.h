/* net/aws/xml.h: the little that dlo reads of S3's and STS's answers. */
#pragma once
#include "base/bytes.h"
#include "base/lists.h"

/* The text of every element of that name, in order. False when `xml` is not well formed. */
bool xml_texts(Arena *arena, Bytes xml, const char *element, TextList *out);
/* Of the first one; NULL when there is none. */
const char *xml_text(Arena *arena, Bytes xml, const char *element);
