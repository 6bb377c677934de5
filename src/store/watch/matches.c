/* store/watch/matches.c: on the path of every letter, so a batch's matches are one statement. */
#include "store/watch/matches.h"

#include "base/clock.h"
#include "letter/query/first_match.h"
#include "store/letters/change.h"
#include "store/pg/statement.h"

#include <stdlib.h>

enum {
    SCHEMA_WAIT_SECONDS_MAX = 120
};

struct Matches {
    const Config *config;
    const Query **rule_queries;
    bool any;
    DbArray *rules, *delays, *revisions, *letters;
    DbArray *alerts, *causes;
};

Matches *matches_new(Arena *arena, const Config *config)
{
    Matches *matches = ARENA_NEW(arena, Matches, 1);
    *matches = (Matches){
        .config = config,
        .rule_queries = ARENA_NEW(arena, const Query *, config->rules.count),
        .rules = db_array_new(arena, db_text("")),
        .delays = db_array_new(arena, db_int(0)),
        .revisions = db_array_new(arena, db_int(0)),
        .letters = db_array_new(arena, db_id(id_ceiling())),
        .alerts = db_array_new(arena, db_text("")),
        .causes = db_array_new(arena, db_int(0)),
    };
    for (size_t i = 0; i < config->rules.count; i++)
        matches->rule_queries[i] = config->rules.items[i].query;
    return matches;
}

void matches_add(Matches *matches, const char *rule, int64_t delay_us, Match match)
{
    db_array_add(matches->rules, db_text(rule));
    db_array_add(matches->delays, db_int(delay_us));
    db_array_add(matches->revisions, db_int(match.revision));
    db_array_add(matches->letters, db_id(match.letter));
    matches->any = true;
}

/* The longer a registry has been down, the less often its letters are loaded again. */
static int64_t schema_wait_us(Id letter)
{
    int64_t seconds = (clock_now_us() - id_time_us(letter)) / SECOND_US;
    return CLAMP(seconds / 4, 1, SCHEMA_WAIT_SECONDS_MAX) * SECOND_US;
}

void matches_try_rules(Matches *matches, Id id, const Letter *letter, const Cause *cause,
                       int64_t least_delay_us)
{
    const RuleList *rules = &matches->config->rules;
    g_auto(BodyView) view = {.decoders = &matches->config->decoders, .letter = letter};
    FirstMatch first = query_first_match(matches->rule_queries, rules->count, &view, cause);
    Match match = {id, letter->revision};
    if (first.awaits_schema)
        matches_add(matches, RULE_UNDECIDED, MAX(schema_wait_us(id), least_delay_us), match);
    if (first.truth != TRUTH_YES)
        return;
    const RuleConfig *rule = &rules->items[first.index];
    matches_add(matches, rule->name, MAX(rule_delay_us(rule, letter->replay_count), least_delay_us),
                match);
}

void matches_try_alerts(Matches *matches, int64_t cause, const Letter *letter)
{
    const AlertList *alerts = &matches->config->alerts;
    for (size_t i = 0; i < alerts->count; i++) {
        const AlertConfig *alert = &alerts->items[i];
        if (alert->on != ALERT_RATE || !query_matches(alert->query, letter))
            continue;
        db_array_add(matches->alerts, db_text(alert->name));
        db_array_add(matches->causes, db_int(cause));
        matches->any = true;
    }
}

/* The two parts of a letter have the same origin. */
static bool fits_origin(const Query *query, const Letter *part)
{
    for (size_t i = 0; i < query->term_count; i++) {
        const Term *term = &query->terms[i];
        if ((term->kind == TERM_BROKER || term->kind == TERM_QUEUE) &&
            !term_matches(query, term, part))
            return false;
    }
    return true;
}

void matches_add_paired(Matches *matches, Id id, const Letter *part)
{
    for (size_t i = 0; i < matches->config->rules.count; i++) {
        if (fits_origin(matches->rule_queries[i], part)) {
            matches_add(matches, RULE_UNDECIDED, 0, (Match){id, REVISION_PAIRED});
            return;
        }
    }
}

bool matches_write(Db *db, const Matches *matches, Error *err)
{
    return !matches->any ||
           db_defer(db, sql_matches_insert,
                    DB_VALUES(db_array(matches->rules), db_array(matches->delays),
                              db_array(matches->revisions), db_array(matches->letters),
                              db_array(matches->alerts), db_array(matches->causes),
                              db_real(RULE_JITTER)),
                    err);
}

bool matches_take(Db *db, const char *rule, size_t limit, Arena *arena, Match **out, size_t *count,
                  Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_matches_take, DB_VALUES(db_text(rule), db_int((int64_t)limit)), &rows,
                  err))
        return false;
    *out = NULL;
    *count = 0;
    while (rows_next(rows)) {
        uint32_t revision = (uint32_t)rows_int(rows);
        size_t letter_count = 0;
        const Id *letters = rows_ids(rows, arena, &letter_count);
        for (size_t i = 0; i < letter_count; i++)
            ARENA_APPEND(arena, *out, *count, ((Match){letters[i], revision}));
    }
    if (*count > 0)
        qsort(*out, *count, sizeof(Match), id_order);
    return true;
}

bool matches_lock(Db *db, const Match *matches, size_t count, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Id *ids = ARENA_NEW(arena, Id, count);
    for (size_t i = 0; i < count; i++)
        ids[i] = matches[i].letter;
    LetterStatus *statuses = NULL;
    size_t locked = 0;
    return count == 0 || change_lock(db, ids, count, arena, &statuses, &locked, err);
}
