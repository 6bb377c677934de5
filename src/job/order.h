/* job/order.h: the order of --order-by, and who waits for whom. Pure. */
#pragma once
#include "job/chunk.h"
#include "letter/field.h"

/* Takes a letter's id, in C and in SQL. */
#define ORDER_HELD_BACK                                                                            \
    "it waits for letter %s of its account, which this job did not send or left in doubt"

enum {
    ORDER_VALUE_BYTES_MAX = 1024
};

typedef struct {
    bool is_set;
    Field by;
    bool has_accounts; /* Without, all letters are one account. */
    Field per;
} SendOrder;

/* Either text may be "". */
MUST_USE bool order_parse(Arena *arena, const char *by, const char *per, const BusinessKeys *keys,
                          SendOrder *out, Error *err);

/* Bytes that sort as the values do: numbers, then times, then texts. Empty when the value has no
 * place. */
Bytes order_key(Arena *arena, Bytes value);

typedef struct {
    Truth has_account;
    int64_t account; /* A digest. */
    Truth has_key;
    Bytes key; /* Empty without one: such a letter may be the first of its account. */
} OrderPlace;
OrderPlace order_place(Arena *arena, const SendOrder *order, const Letter *letter);

/* Whether a letter that a plan leaves out for that reason has yet to be processed, or may have. */
bool order_waits_for(OmissionReason reason);

/* Where an item of a chunk stands. */
typedef struct {
    int64_t account;
    Id stopped_by; /* No id while the account goes on. */
} AccountStatus;
/* Holds back the items of stopped accounts, and ends the chunk before a second letter of any other,
 * which must wait until the first is recorded. `accounts` has one for each item. */
void order_fit_chunk(Arena *arena, Chunk *chunk, const AccountStatus *accounts);
