/* job/order.c: sort keys that PostgreSQL compares as bytes, and one letter of an account at a time.
 */
#include "job/order.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/number.h"
#include "job/once_per.h"

#include <string.h>

/* The first byte of a key. */
enum {
    KEY_NEGATIVE = 1,
    KEY_ZERO,
    KEY_POSITIVE,
    KEY_TIME,
    KEY_TEXT,
};

enum {
    DATE_BYTES = sizeof "2026-11-01" - 1,
    SECONDS_BYTES = sizeof "2026-11-01T10:00:00" - 1,
};

bool order_parse(Arena *arena, const char *by, const char *per, const BusinessKeys *keys,
                 SendOrder *out, Error *err)
{
    *out = (SendOrder){.is_set = *by, .has_accounts = *per};
    if (*per && !*by)
        return error_set(err, ERROR_INVALID, "--per needs --order-by FIELD");
    if (*by && !field_parse(arena, by, keys, &out->by, err))
        return error_wrap(err, "order_by");
    return !*per || field_parse(arena, per, keys, &out->per, err) || error_wrap(err, "per");
}

static void add_integer(GString *key, int64_t number)
{
    uint64_t sortable = GUINT64_TO_BE((uint64_t)number ^ UINT64_C(1) << 63);
    g_string_append_len(key, (const char *)&sortable, sizeof sortable);
}

static void add_number(GString *key, const ExactNumber *number)
{
    if (number->digits.len == 0) {
        g_string_append_c(key, KEY_ZERO);
        return;
    }
    g_string_append_c(key, number->negative ? KEY_NEGATIVE : KEY_POSITIVE);
    add_integer(key, number->negative ? -number->exponent : number->exponent);
    for (size_t i = 0; i < number->digits.len; i++) {
        int digit = number->digits.data[i];
        if (digit != '.')
            g_string_append_c(key, (char)(number->negative ? '0' + '9' - digit : digit));
    }
    /* Above every digit, so that -1.25 comes before -1.2. */
    if (number->negative)
        g_string_append_c(key, '~');
}

/* The fraction of a second is kept as it is spelt, since it may be finer than a microsecond. */
static bool add_time(GString *key, Bytes value)
{
    if (value.len < DATE_BYTES || value.data[4] != '-' || value.data[7] != '-' ||
        memchr(value.data, '\0', value.len))
        return false;
    g_autoptr(GString) text = g_string_new_len((const char *)value.data, (gssize)value.len);
    size_t digits = 0;
    if (text->len > SECONDS_BYTES && strchr(".,", text->str[SECONDS_BYTES])) {
        digits = strspn(text->str + SECONDS_BYTES + 1, "0123456789");
        g_string_erase(text, SECONDS_BYTES, (gssize)digits + 1);
    }
    int64_t time_us = 0;
    Error ignored;
    if (!time_parse(text->str, &time_us, &ignored))
        return false;
    g_string_append_c(key, KEY_TIME);
    add_integer(key, time_us);
    while (digits > 0 && value.data[SECONDS_BYTES + digits] == '0')
        digits--;
    for (size_t i = 1; i <= digits; i++)
        g_string_append_c(key, (char)value.data[SECONDS_BYTES + i]);
    return true;
}

Bytes order_key(Arena *arena, Bytes value)
{
    ExactNumber number;
    bool is_number = number_parse(value, &number);
    if (value.len == 0 || value.len > ORDER_VALUE_BYTES_MAX || (is_number && number.extreme))
        return BYTES("");
    g_autoptr(GString) key = g_string_new(NULL);
    if (is_number) {
        add_number(key, &number);
    } else if (!add_time(key, value)) {
        g_string_append_c(key, KEY_TEXT);
        g_string_append_len(key, (const char *)value.data, (gssize)value.len);
    }
    return bytes_of(arena_copy(arena, key->str, key->len), key->len);
}

OrderPlace order_place(Arena *arena, const SendOrder *order, const Letter *letter)
{
    g_autoptr(Arena) scratch = arena_new();
    const Field *in_body = order->by.kind == FIELD_BODY ? &order->by : &order->per;
    g_auto(BodyView) view = {in_body->decoders, letter, .may_wait = true};
    OrderPlace place = {.has_account = TRUTH_YES, .key = BYTES("")};
    Bytes value = BYTES("");
    if (order->has_accounts)
        place.has_account = once_per_read(scratch, &order->per, &view, &value);
    if (order->has_accounts && place.has_account == TRUTH_YES)
        place.account = digest_int64(DIGEST_OF(value));
    place.has_key = field_find_canonical(scratch, &order->by, &view, &value);
    if (place.has_key == TRUTH_YES) {
        place.key = order_key(arena, value);
        place.has_key = truth_of(place.key.len > 0);
    }
    return place;
}

bool order_waits_for(OmissionReason reason)
{
    static const OmissionReason settled[] = {
        OMISSION_REASON__OMISSION_REASON_REPLAYED,   OMISSION_REASON__OMISSION_REASON_DISCARDED,
        OMISSION_REASON__OMISSION_REASON_DIED_AGAIN, OMISSION_REASON__OMISSION_REASON_DEAD_COPY,
        OMISSION_REASON__OMISSION_REASON_NOT_STORED, OMISSION_REASON__OMISSION_REASON_SUCCEEDED,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(settled); i++)
        if (settled[i] == reason)
            return false;
    return true;
}

void order_fit_chunk(Arena *arena, Chunk *chunk, const AccountStatus *accounts)
{
    g_autoptr(GHashTable) under_way = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (size_t i = 0; i < chunk->count; i++) {
        if (id_is_set(accounts[i].stopped_by)) {
            chunk->items[i].result = SEND_HELD_BACK;
            chunk->items[i].detail =
                arena_printf(arena, ORDER_HELD_BACK, id_format(arena, accounts[i].stopped_by));
        } else if (!g_hash_table_add(under_way, (void *)&accounts[i].account)) {
            chunk_shorten(chunk, i);
        }
    }
}
