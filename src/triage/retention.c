/* triage/retention.c: finds handled letters, judges them, and has the store delete those that are
 * due. */
#include "triage/retention.h"

#include "base/clock.h"
#include "store/archive/retention.h"
#include "store/causes/causes.h"
#include "store/letters/letters.h"
#include "store/pg/health.h"
#include "triage/retention_due.h"

enum {
    BATCH_LETTERS = 1000,
    BATCH_BYTES = 8 << 20,
};

static bool delete_due(Db *db, RetentionPass *pass, Found found, Arena *arena, Error *err)
{
    const RetentionConfig *entry = &pass->config->retention.items[pass->index];
    if (!letters_load_timelines(db, found.letters, found.count, arena, err))
        return false;
    DueLetters due = {ARENA_NEW(arena, DueLetter, found.count), 0};
    for (size_t i = 0; i < found.count; i++) {
        const Letter *letter = found.letters[i];
        if (retention_is_due(pass->config, pass->index, letter, pass->now_us))
            due.items[due.count++] = (DueLetter){.id = id_of(letter->id),
                                                 .revision = letter->revision,
                                                 .cause = cause_id_of(letter->cause_id)};
    }
    AuditEntry audit = AUDIT_ENTRY__INIT;
    audit.actor = "dlo";
    audit.action = "retention";
    audit.query = entry->match;
    audit.detail = arena_printf(arena, "deleted, %s or more after they were handled",
                                duration_format(arena, entry->after_us));
    return due.count == 0 || retention_delete(db, due, pass->audit_id, audit, &pass->deleted, err);
}

bool retention_step(Db *db, RetentionPass *pass, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    const RetentionConfig *entry = &pass->config->retention.items[pass->index];
    /* One clock that has jumped ahead must not delete anything. */
    if (pass->now_us == 0 && !store_cautious_now(db, &pass->now_us, err))
        return false;
    if (!id_is_set(pass->audit_id))
        pass->audit_id = id_new(clock_now_us());
    /* No letter was handled before it came. */
    Search search = {.query = retention_query(arena, entry),
                     .oldest_first = true,
                     .whole = true,
                     .before = id_floor(MAX(pass->now_us - entry->after_us, SECOND_US)),
                     .cursor = pass->cursor};
    Found found;
    if (!search_step(db, &search, BATCH_LETTERS, BATCH_BYTES, arena, &found, err) ||
        (found.count > 0 && !delete_due(db, pass, found, arena, err)))
        return false;
    pass->cursor = search.cursor;
    pass->is_finished = search.finished;
    return true;
}
