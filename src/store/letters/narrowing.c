/* store/letters/narrowing.c: turning terms into column values. Origins and states are few, so the
 * matcher itself is asked about each, and patterns and negation need no second implementation. */
#include "store/letters/narrowing.h"

#include "letter/cause/queue_group.h"
#include "store/blocks/lookups.h"
#include "store/letters/business_keys.h"
#include "store/letters/hashes.h"
#include "store/letters/owners.h"

#include <string.h>

enum {
    UNDECODED_MANY = 1000
};

bool term_is_narrow(const Term *term)
{
    switch (term->kind) {
    case TERM_ID:
    case TERM_CAUSE:
    case TERM_JOB:
    case TERM_BROKER:
    case TERM_QUEUE:
    case TERM_REASON:
    case TERM_STATE:
    case TERM_REPLAYS:
    case TERM_SINCE:
    case TERM_UNTIL:
    case TERM_RECEIVED_SINCE:
    case TERM_RECEIVED_UNTIL:
        return true;
    case TERM_IS:
        return !term_reads_body(term);
    default:
        return false;
    }
}

bool narrow_terms_match(const Query *query, const Letter *letter)
{
    for (size_t i = 0; i < query->term_count; i++)
        if (term_is_narrow(&query->terms[i]) && !term_matches(query, &query->terms[i], letter))
            return false;
    return true;
}

static Pieces field_pieces(const Field *field)
{
    return PIECES_OF(field->kind == FIELD_BODY     ? PIECE_BODY
                     : field->kind == FIELD_HEADER ? PIECE_HEADERS
                                                   : PIECE_ENVELOPE);
}

static Pieces value_pieces(const Term *term, const TermValue *value)
{
    switch (term->kind) {
    case TERM_KEY:
    case TERM_LABEL:
    case TERM_HEADER:
    case TERM_BODY_POINTER:
    case TERM_HAS:
        return field_pieces(&value->field);
    case TERM_BODY:
    case TERM_IS:
        return PIECES_OF(PIECE_BODY);
    case TERM_CONSUMER:
    case TERM_PARTITION:
    case TERM_MESSAGE_ID:
    case TERM_CORRELATION_ID:
    case TERM_TRACE:
    case TERM_TEXT:
        return PIECES_OF(PIECE_ENVELOPE);
    case TERM_TYPE:
    case TERM_CODE:
        return PIECES_OF(PIECE_ENVELOPE) | PIECES_OF(PIECE_TRACE);
    default:
        return PIECES_ALL;
    }
}

Pieces query_pieces(const Query *query)
{
    Pieces pieces = 0;
    for (size_t t = 0; t < query->term_count; t++) {
        const Term *term = &query->terms[t];
        for (size_t i = 0; i < term->value_count && !term_is_narrow(term); i++)
            pieces |= value_pieces(term, &term->values[i]);
    }
    return pieces;
}

Pieces visibility_pieces(Visibility visibility, Pieces pieces)
{
    return pieces && visibility.masking ? pieces | PIECES_BUT_TRACE : pieces;
}

void narrowing_range(const Query *query, Id *low, Id *high)
{
    *low = (Id){0};
    *high = id_ceiling();
    for (size_t i = 0; i < query->term_count; i++) {
        const Term *term = &query->terms[i];
        if (term->negated || term->value_count != 1)
            continue;
        /* A letter fails no later than it is received, so `since` bounds its id too. */
        bool starts = term->kind == TERM_SINCE || term->kind == TERM_RECEIVED_SINCE;
        Id bound = id_floor(term->values[0].number);
        if (starts && id_compare(bound, *low) > 0)
            *low = bound;
        if (term->kind == TERM_RECEIVED_UNTIL && id_compare(bound, *high) < 0)
            *high = bound;
    }
}

static const Term *find_term(const Query *query, TermKind kind, bool negated_too)
{
    for (size_t i = 0; i < query->term_count; i++)
        if (query->terms[i].kind == kind && (negated_too || !query->terms[i].negated))
            return &query->terms[i];
    return NULL;
}

static bool kind_accepts(const Query *query, TermKind kind, const Letter *letter)
{
    for (size_t i = 0; i < query->term_count; i++)
        if (query->terms[i].kind == kind && !term_matches(query, &query->terms[i], letter))
            return false;
    return true;
}

static Choices choose_states(const Query *query, Arena *arena)
{
    Choices states = {.narrows = find_term(query, TERM_STATE, true) != NULL};
    Letter *letter = letter_new(arena);
    for (unsigned i = 1; i < state__descriptor.n_values; i++) {
        letter->state = (State)state__descriptor.values[i].value;
        if (kind_accepts(query, TERM_STATE, letter))
            ARENA_APPEND(arena, states.items, states.count, letter->state);
    }
    return states;
}

static Choices choose_causes(const Query *query, Arena *arena)
{
    const Term *term = find_term(query, TERM_CAUSE, false);
    Choices causes = {.narrows = term != NULL};
    Letter *letter = letter_new(arena);
    for (size_t i = 0; term && i < term->value_count; i++) {
        int64_t cause = 0;
        Error ignored;
        letter->cause_id = (const char *)term->values[i].text.data;
        if (cause_id_parse(letter->cause_id, &cause, &ignored) &&
            kind_accepts(query, TERM_CAUSE, letter))
            ARENA_APPEND(arena, causes.items, causes.count, cause);
    }
    return causes;
}

/* What the queues must begin with. It keeps generated queues, which are many, from being read. */
static TextList queue_prefixes(const Query *query, const Scope *scope, Arena *arena)
{
    const Term *term = find_term(query, TERM_QUEUE, false);
    if (!term || !term_is_plain(term))
        return scope_prefixes(arena, scope);
    TextList prefixes = {0};
    for (size_t i = 0; i < term->value_count; i++) {
        const char *pattern = (const char *)term->values[i].text.data;
        const char *end = NULL;
        g_utf8_validate_len(pattern, strcspn(pattern, "*"), &end);
        ARENA_APPEND(arena, prefixes.items, prefixes.count,
                     arena_copy(arena, pattern, (size_t)(end - pattern)));
    }
    return prefixes;
}

static void add_choice(Arena *arena, Choices *choices, int64_t choice)
{
    ARENA_APPEND(arena, choices->items, choices->count, choice);
}

static bool choose_origins(Db *db, const Query *query, const Scope *scope, Arena *arena,
                           Narrowing *narrowing, Error *err)
{
    if (!scope && !find_term(query, TERM_BROKER, true) && !find_term(query, TERM_QUEUE, true))
        return true;
    narrowing->origins.narrows = narrowing->cause_origins.narrows = true;
    g_autoptr(Arena) scratch = arena_new();
    StoredOrigins stored;
    if (!origins_list(db, queue_prefixes(query, scope, scratch), scratch, &stored, err))
        return false;
    Letter *letter = letter_new(scratch);
    for (const StoredOrigin *origin = stored.items; origin < stored.items + stored.count;
         origin++) {
        letter->origin->broker = origin->broker;
        letter->origin->queue = origin->queue;
        if (!scope_owns_stored(scope, origin) || !kind_accepts(query, TERM_BROKER, letter))
            continue;
        bool is_chosen = kind_accepts(query, TERM_QUEUE, letter);
        if (is_chosen) {
            add_choice(arena, &narrowing->cause_origins, origin->id);
            add_choice(arena, &narrowing->origins,
                       *origin->found_in ? origin_hash(letter->origin) : origin->id);
        }
        letter->origin->queue = queue_group(scratch, letter->origin->queue);
        narrowing->divides_causes |= is_chosen != kind_accepts(query, TERM_QUEUE, letter);
    }
    return true;
}

/* Empty values are not indexed, and a hash cannot answer a pattern or a comparison. */
static bool can_look_up(const Term *term)
{
    for (size_t i = 0; term && i < term->value_count; i++)
        if (term->values[i].text.len == 0)
            return false;
    return term && term_is_plain(term);
}

static bool choose_lookup(Db *db, const Query *query, Narrowing *narrowing, Error *err)
{
    static const TermKind kinds[] = {TERM_MESSAGE_ID, TERM_CORRELATION_ID, TERM_TRACE, TERM_KEY};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds) && !narrowing->lookup; i++) {
        const Term *term = find_term(query, kinds[i], false);
        if (can_look_up(term))
            narrowing->lookup = term;
    }
    const Term *plan = find_term(query, TERM_PLAN, false);
    if (!narrowing->lookup && plan && plan->value_count == 1)
        narrowing->lookup = plan;
    if (!narrowing->lookup || narrowing->lookup->kind != TERM_KEY)
        return true;
    const BusinessKey *key = business_key_find(query->keys, narrowing->lookup->name);
    KeyCoverage coverage = {.indexed_since = id_ceiling()};
    if (key && !business_key_coverage(db, key, &coverage, err))
        return false;
    narrowing->lookup_since = coverage.indexed_since;
    narrowing->looks_into_bodies = key && key->field.kind == FIELD_BODY;
    return true;
}

bool narrowing_skip_undecoded(Db *db, Narrowing *narrowing, Error *err)
{
    IdRange range = {narrowing->low, narrowing->high, .limit = UNDECODED_MANY};
    int64_t undecoded = 0;
    if (narrowing->looks_into_bodies && !narrowing->ids &&
        !lookups_count(db, HASH_UNDECODED, &range, &undecoded, err))
        return false;
    narrowing->skips_undecoded = undecoded >= UNDECODED_MANY;
    return true;
}

bool narrowing_of(Db *db, const Query *query, const Scope *scope, Arena *arena, Narrowing *out,
                  Error *err)
{
    *out = (Narrowing){.causes = choose_causes(query, arena),
                       .is_scoped = scope != NULL,
                       .states = choose_states(query, arena),
                       .ids = find_term(query, TERM_ID, false),
                       .jobs = find_term(query, TERM_JOB, false)};
    narrowing_range(query, &out->low, &out->high);
    return choose_origins(db, query, scope, arena, out, err) && choose_lookup(db, query, out, err);
}
