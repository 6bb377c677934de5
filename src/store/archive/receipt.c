/* store/archive/receipt.c: the lists of an ErasureReceipt. */
#include "store/archive/receipt.h"

#include "protobuf/proto.h"

enum {
    LEFT_MAX = 1000
};

void receipt_open(RunReceipt *receipt)
{
    static const char *const out_of_reach[] = {
        "PostgreSQL's backups and WAL, and deleted rows until vacuum reuses their space",
        "earlier versions of objects in a bucket with versioning, and copies of the archive",
        "messages on brokers, exports, logs, and notices and compensations that were sent",
        "parts of values in notes and patterns, unless they identify on their own",
    };
    ErasureReceipt *fields = receipt->fields = PROTO_NEW(receipt->arena, erasure_receipt);
    for (size_t i = 0; i < G_N_ELEMENTS(out_of_reach); i++)
        ARENA_APPEND(receipt->arena, fields->out_of_reach, fields->n_out_of_reach, out_of_reach[i]);
}

void receipt_add_cleared(RunReceipt *receipt, const char *place, uint64_t count)
{
    ErasureReceipt *fields = receipt->fields;
    if (count == 0)
        return;
    for (size_t i = 0; i < fields->n_cleared; i++) {
        if (g_str_equal(fields->cleared[i]->place, place)) {
            fields->cleared[i]->count += count;
            return;
        }
    }
    ErasureCleared *cleared = PROTO_NEW(receipt->arena, erasure_cleared);
    cleared->place = arena_strdup(receipt->arena, place);
    cleared->count = count;
    ARENA_APPEND(receipt->arena, fields->cleared, fields->n_cleared, cleared);
}

void receipt_add_left(RunReceipt *receipt, const char *kind, const char *name, const char *problem)
{
    ErasureReceipt *fields = receipt->fields;
    if (fields->n_left > LEFT_MAX)
        return;
    for (size_t i = 0; i < fields->n_left; i++)
        if (g_str_equal(fields->left[i]->name, name) && g_str_equal(fields->left[i]->kind, kind))
            return;
    bool is_last = fields->n_left == LEFT_MAX;
    ErasureLeft *left = PROTO_NEW(receipt->arena, erasure_left);
    left->kind = arena_strdup(receipt->arena, kind);
    left->name = arena_strdup(receipt->arena, is_last ? "more" : name);
    left->problem = arena_strdup(receipt->arena, is_last ? "more than can be listed" : problem);
    ARENA_APPEND(receipt->arena, fields->left, fields->n_left, left);
}
