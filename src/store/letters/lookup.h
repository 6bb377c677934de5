/* store/letters/lookup.h: the rows by which a letter is found from its ids and business keys. */
#pragma once
#include "letter/query/query.h"

/* Adds the rows for sql_lookup_copy, and 1 to `keys_found[i]` if the letter has key i. */
void lookup_add_rows(GByteArray *rows, Id id, const Letter *letter, const BusinessKeys *keys,
                     int64_t *keys_found);
