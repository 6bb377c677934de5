/* letter/cause/quoted_data.h: where a database, a parser or a runtime quotes the data that it was
 * given. Every look is bounded, or covers only what it then reports as data. */
#pragma once
#include "base/bytes.h"
#include "letter/cause/records.h"

/* The text goes on with `opening` bytes of ASCII that stay, and then `size` bytes of data. */
typedef struct {
    size_t opening;
    size_t size;
} QuotedData;

/* What has been seen so far of one text. Begin with {text}. */
typedef struct {
    Bytes text;
    size_t statement_end; /* Of an SQL statement that has its values written in. */
    size_t values_start;  /* Of a statement whose values have no quotes. 0 if there is none. */
    bool has_record;      /* A map or a struct, as Ruby, Elixir, Clojure or Rust prints one. */
} DataFinder;

/* Call it at the start of each word and at each other character, in order. */
bool data_find(DataFinder *finder, size_t at, QuotedData *out);
/* Whether the word at `at` is a value of a statement, such as NULL, that has no quotes. */
bool data_is_sql_constant(const DataFinder *finder, size_t at, Bytes word);
/* For a quotation that opens at `at`: what it holds, and the size of that. */
QuotationKind data_find_in_quotation(const DataFinder *finder, size_t at, size_t *size);
/* Whether Jackson's `(through reference chain: Order["amount"])` ends in a field that the text
 * before it does not name. */
bool reference_chain_adds_field(Bytes text, Bytes chain);
