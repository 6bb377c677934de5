/* store/letters/pair_keys.c: the table pair_key, for all but intake, which also locks its rows. */
#include "store/letters/pair_keys.h"

#include "letter/identity/pairing.h"
#include "store/pg/statement.h"

#include <string.h>

/* Past its window a half no longer pairs, but still puts a late twin in doubt. */
int64_t unpaired_life_us(const Config *config)
{
    return config->pairing_window_us + 7 * DAY_US;
}

int64_t pair_key_life_us(const Config *config)
{
    /* The hour is for clocks that differ. */
    return MAX(unpaired_life_us(config), config->dedupe_window_us) + HOUR_US;
}

int64_t pair_key_number(Id body_key)
{
    int64_t number = 0;
    memcpy(&number, body_key.bytes, sizeof number);
    return GINT64_FROM_BE(number);
}

void pair_keys_add(Arena *arena, Numbers *keys, const Config *config, Id id, const Letter *letter)
{
    if (!letter->message || id_time_us(id) < clock_now_us() - pair_key_life_us(config))
        return;
    ARENA_APPEND(arena, keys->items, keys->count, pair_key_number(pair_key_of(letter)));
    int64_t position = pair_position_of(letter);
    if (position != 0)
        ARENA_APPEND(arena, keys->items, keys->count, position);
}

bool pair_keys_note(Db *db, Numbers keys, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    return keys.count == 0 || db_execute(db, sql_pair_keys_note,
                                         DB_VALUES(db_ints(arena, keys.items, keys.count)), err);
}
