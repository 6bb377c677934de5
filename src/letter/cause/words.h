/* letter/cause/words.h: what a word of a failure's text is, by its shape and by its neighbours. */
#pragma once
#include "base/bytes.h"

/* A word of letters, digits, `_` and `-` in its text. */
typedef struct {
    Bytes before;
    Bytes text;
    Bytes after;
} Word;

/* For a word with a digit: it is a status, a code or a name, which tells one bug from another. */
bool word_is_significant(const Word *word);
/* For a word without one: it is random, or part of a date, an address or an amount. */
bool word_is_variable(const Word *word, bool follows_value);
/* Whether a run of letters is an id that happens to have no digit. */
bool word_part_is_random(Bytes part);
/* Whether a part of a word such as "orders-db-7f" is language. */
bool word_part_is_plain(Bytes part);
/* The "redis" of "redis1". Any part that is not a numbered word is its own stem. */
Bytes word_part_stem(Bytes part);
/* Whether the text before a quotation, or before a bare word, announces somebody's data. */
bool words_announce_data(Bytes before, bool quoted);
/* Whether it announces a code that is somebody's data, as "zip code" does. */
bool words_announce_customers_code(Bytes before);
/* Whether its last words, in camelCase or any other, are one of the phrases. */
bool words_end_with(Bytes before, const char *const *phrases);
/* Whether it announces the name of a field or a code. */
bool words_announce_name(Bytes before);
