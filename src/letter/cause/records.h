/* letter/cause/records.h: the maps and structs that Ruby, Elixir, Clojure and Rust print. One may
 * hold a customer, or be the error itself. */
#pragma once
#include "base/bytes.h"

typedef enum {
    QUOTATION_SHOWN,
    QUOTATION_HIDDEN, /* It may be either, so it tells causes apart but stays out of sight. */
    QUOTATION_DATA,
} QuotationKind;

/* Whether `rest` starts with one. */
bool record_opens(Bytes before, Bytes rest);
/* For a string in one, by the key that `before` ends with and by its own shape. */
QuotationKind record_string_kind(Bytes before, Bytes value);
/* Whether anything in it suggests an error that a service sent. */
bool record_may_be_error(Bytes record);
