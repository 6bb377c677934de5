/* letter/retries/body_words.h: the values in a body of text, each with the name before it. It reads
 * JSON, XML, key=value and prose alike, and refuses nothing. It takes linear time and no memory. */
#pragma once
#include "base/bytes.h"

/* Both point into the body. */
typedef struct {
    Bytes name; /* Empty when it has none. */
    Bytes text;
} BodyWord;

/* Begin with {.body = body}. */
typedef struct {
    Bytes body;
    size_t at;
    Bytes name;
    bool name_lasts; /* It was quoted or a tag, and holds until the next name. */
    bool in_string;
} WordReader;

/* False at the end of the body. */
bool body_words_next(WordReader *reader, BodyWord *out);
bool word_has_digit(Bytes word);
