/* store/letters/lookup.c: one row for each value that is not empty. */
#include "store/letters/lookup.h"

#include "store/letters/hashes.h"
#include "store/pg/statement.h"

static void add_row(GByteArray *rows, Id id, TermKind kind, const char *name, Bytes value)
{
    if (value.len > 0)
        db_copy_add(rows, DB_VALUES(db_int(lookup_hash(kind, name, value)), db_id(id)));
}

void lookup_add_rows(GByteArray *rows, Id id, const Letter *letter, const BusinessKeys *keys,
                     int64_t *keys_found)
{
    if (letter->message) {
        add_row(rows, id, TERM_MESSAGE_ID, NULL, letter->message->id);
        add_row(rows, id, TERM_CORRELATION_ID, NULL, letter->message->correlation_id);
    }
    /* An imported one may be in any case, and queries are in lower case. */
    g_autofree char *trace_id = g_ascii_strdown(letter->trace_id, -1);
    add_row(rows, id, TERM_TRACE, NULL, bytes_of_string(trace_id));
    for (size_t i = 0; i < keys->count; i++) {
        g_autoptr(Arena) arena = arena_new();
        Bytes value;
        if (field_read(arena, &keys->items[i].field, letter, &value)) {
            add_row(rows, id, TERM_KEY, keys->items[i].name, value);
            keys_found[i]++;
        }
    }
}
