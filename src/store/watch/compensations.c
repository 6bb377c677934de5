/* store/watch/compensations.c: the table `compensation`, and the two transactions around a post. */
#include "store/watch/compensations.h"

#include "base/clock.h"
#include "store/audit.h"
#include "store/letters/change.h"
#include "store/watch/names.h"
#include "store/watch/rules.h"

bool compensations_add(Db *db, const char *rule, const Match *letters, size_t count, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    DbTable table = {.arena = arena};
    for (size_t i = 0; i < count; i++)
        db_table_add(&table, DB_VALUES(db_id(letters[i].letter), db_int(letters[i].revision)));
    return db_execute(db, sql_compensations_add, db_table_values(&table, DB_VALUES(db_text(rule))),
                      err);
}

static bool find(Db *db, const char *sql, DbValues values, Arena *arena, QueuedCompensation *out,
                 Error *err)
{
    g_autoptr(Rows) rows = NULL;
    *out = (QueuedCompensation){0};
    if (!db_query(db, sql, values, &rows, err))
        return false;
    if (rows_next(rows)) {
        out->letter = rows_id(rows);
        out->rule = rows_text(rows, arena);
        out->is_overdue = rows_bool(rows);
        out->status.revision = (uint32_t)rows_int(rows);
        out->status.attempts = (unsigned)rows_int(rows);
        out->status.held = rows_bool(rows);
    }
    return true;
}

/* `*out` is NULL for no id, and for a letter that is not in the store. */
static bool lock_letter(Db *db, Id id, Arena *arena, LetterStatus **out, Error *err)
{
    LetterStatus *locked = NULL;
    size_t count = 0;
    if (id_is_set(id) && !change_lock(db, &id, 1, arena, &locked, &count, err))
        return false;
    *out = count > 0 ? locked : NULL;
    return true;
}

static bool save(Db *db, const QueuedCompensation *queued, int64_t due_in_us, Error *err)
{
    const CompensationStatus *status = &queued->status;
    return db_execute(db, sql_compensation_save,
                      DB_VALUES(db_id(queued->letter), db_int(status->revision),
                                db_int(status->attempts), db_bool(status->held), db_int(due_in_us)),
                      err);
}

bool compensation_take(Db *db, TextList rules, Arena *arena, QueuedCompensation *out,
                       LetterStatus **letter, Error *err)
{
    return find(db, sql_compensation_take, DB_VALUES(db_names(arena, rules)), arena, out, err) &&
           lock_letter(db, out->letter, arena, letter, err);
}

bool compensation_claim(Db *db, QueuedCompensation *taken, LetterStatus *letter, int64_t lease_us,
                        Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Tally *tally = tally_new(arena);
    Change claim = {.status = letter, .event = LETTER_CLAIMED};
    taken->status.attempts++;
    taken->status.held = true;
    return save(db, taken, lease_us, err) && change_apply(db, &claim, 1, tally, err) &&
           tally_flush(db, tally, err);
}

bool compensation_end(Db *db, Id letter, Error *err)
{
    return db_execute(db, sql_compensation_end, DB_VALUES(db_id(letter)), err);
}

bool compensation_find_abandoned(Db *db, Arena *arena, QueuedCompensation *out, Error *err)
{
    return find(db, sql_compensation_abandoned, DB_NO_VALUES, arena, out, err);
}

/* A day of attempts would flood the timeline, so only those that change something are in it. */
static TimelineEntry *entry_for(Arena *arena, const char *rule, const LetterStatus *letter,
                                const PostResult *result)
{
    bool is_new_doubt = result->outcome == POST_UNANSWERED &&
                        letter->doubt != DOUBT__DOUBT_UNCONFIRMED_COMPENSATION;
    if (result->outcome != POST_ACCEPTED && !is_new_doubt)
        return NULL;
    TimelineEntry *entry = PROTO_NEW(arena, timeline_entry);
    entry->time = timestamp_new(arena, clock_now_us());
    entry->step = is_new_doubt ? STEP__STEP_COMPENSATION_IN_DOUBT : STEP__STEP_COMPENSATED;
    entry->actor = rule_actor(arena, rule);
    entry->note = result->note;
    entry->detail = is_new_doubt ? result->trouble : "";
    return entry;
}

static bool write_audit(Db *db, const TimelineEntry *entry, const char *query, int64_t cause,
                        Error *err)
{
    AuditEntry audit = AUDIT_ENTRY__INIT;
    audit.actor = entry->actor;
    audit.action = entry->step == STEP__STEP_COMPENSATED ? "compensate" : "doubt";
    audit.query = query;
    audit.note = entry->note;
    audit.detail = entry->detail;
    audit.count = 1;
    return audit_write(db, id_new(clock_now_us()), &audit, (Numbers){&cause, 1}, err);
}

static bool change_letter(Db *db, const char *rule, LetterStatus *letter, PostEvents events,
                          const PostResult *result, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Tally *tally = tally_new(arena);
    const TimelineEntry *entry = entry_for(arena, rule, letter, result);
    for (size_t i = 0; i < events.count; i++) {
        Change change = {.status = letter,
                         .event = events.items[i],
                         .entry = i + 1 == events.count ? entry : NULL};
        if (!change_apply(db, &change, 1, tally, err))
            return false;
    }
    return (!entry || write_audit(db, entry, result->query, letter->cause, err)) &&
           tally_flush(db, tally, err);
}

bool compensation_settle(Db *db, const QueuedCompensation *claimed, const PostResult *result,
                         Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    QueuedCompensation stored;
    LetterStatus *letter = NULL;
    if (!db_execute(db, sql_rule_lock, DB_VALUES(db_text(claimed->rule)), err) ||
        !find(db, sql_compensation_lock, DB_VALUES(db_id(claimed->letter)), arena, &stored, err) ||
        !lock_letter(db, stored.letter, arena, &letter, err))
        return false;
    /* A letter that died again while it was held can be erased or archived. */
    if (!letter)
        return compensation_end(db, claimed->letter, err);
    PostEvents events =
        compensation_events(&stored.status, letter, claimed->status.attempts, result->outcome);
    /* A hold that its letter does not show would be found abandoned again and again. */
    bool is_own_hold = stored.status.held && stored.status.attempts == claimed->status.attempts;
    if (events.count == 0)
        return !is_own_hold || compensation_end(db, stored.letter, err);
    if (!change_letter(db, claimed->rule, letter, events, result, err))
        return false;

    bool is_accepted = result->outcome == POST_ACCEPTED;
    RuleCounts counts = {.done = is_accepted,
                         .exhausted_causes = &letter->cause,
                         .exhausted = !is_accepted && claimed->is_overdue,
                         .error = result->trouble};
    stored.status.held = false;
    stored.status.revision = letter->revision;
    return rule_record(db, claimed->rule, &counts, err) &&
           (is_accepted || claimed->is_overdue ? compensation_end(db, stored.letter, err)
                                               : save(db, &stored, result->retry_us, err));
}
