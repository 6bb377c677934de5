/* triage/confirm.c: confirming letters, by a consumer's marks or by an operator's query and list.
 */
#include "triage/triage.h"

#include "base/clock.h"
#include "letter/query/value_file.h"
#include "letter/query/value_list.h"
#include "store/jobs/confirm.h"
#include "store/letters/owners.h"
#include "triage/newer.h"

#include <stdlib.h>
#include <string.h>

enum {
    MARKS_MAX = 10000,
    VALUES_MAX = 500000,
    CHUNK_LETTERS = 1000,
    CHUNK_BYTES = 8 << 20,
    UNDECODED_IDS_MAX = 100,
    /* Every page brings the whole list again, so a long list makes for a long page. */
    BUDGET_PER_VALUE_US = 20,
};

/* A consumer speaks for its teams' letters, and for those that were sent to their queues. */
static bool refuse_other_teams(Reader *reader, const ReplayMark *marks, MarkOutcome *outcomes,
                               size_t count, Error *err)
{
    if (!reader->caller.scope || count == 0)
        return true;
    g_autoptr(Arena) arena = arena_new();
    IdList ids = {ARENA_NEW(arena, Id, count), count};
    for (size_t i = 0; i < count; i++)
        ids.items[i] = marks[i].letter;
    if (!reader_connect(reader, err) ||
        !letters_within_reach(reader->db, reader->caller.scope, ids, arena, &ids, err))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!outcomes[i] && !bsearch(&marks[i].letter, ids.items, ids.count, sizeof(Id), id_order))
            outcomes[i] = MARK_OUTCOME__MARK_OUTCOME_UNKNOWN_LETTER;
    return true;
}

bool triage_confirm_replays(Reader *reader, const ConfirmReplaysRequest *request,
                            ConfirmReplaysResponse *out, Error *err)
{
    size_t count = request->n_marks;
    if (count > MARKS_MAX)
        return error_set(err, ERROR_TOO_LARGE, "marks: the limit is %d in one request", MARKS_MAX);
    Arena *arena = reader->arena;
    ReplayMark *marks = ARENA_NEW(arena, ReplayMark, count);
    MarkOutcome *outcomes = ARENA_NEW(arena, MarkOutcome, count);
    for (size_t i = 0; i < count; i++)
        if (!confirmation_read_mark(request->marks[i], &marks[i]))
            outcomes[i] = MARK_OUTCOME__MARK_OUTCOME_MALFORMED;
    if (!refuse_other_teams(reader, marks, outcomes, count, err))
        return false;
    for (size_t start = 0; start < count; start += CHUNK_LETTERS)
        if (!reader_connect(reader, err) ||
            !confirm_marks(reader->db, reader->caller.actor, marks + start, outcomes + start,
                           MIN(count - start, CHUNK_LETTERS), err))
            return false;
    for (size_t i = 0; i < count; i++) {
        MarkResult *result = PROTO_NEW(arena, mark_result);
        result->outcome = outcomes[i];
        result->problem = mark_outcome_problem(outcomes[i]);
        ARENA_APPEND(arena, out->results, out->n_results, result);
        out->confirmed_count += mark_outcome_confirms(outcomes[i]);
    }
    return true;
}

/* One page of a ConfirmLetters request. */
typedef struct {
    Reader *reader;
    Triage triage;
    Id cutoff;
    bool dry_run;
    Field field;
    ValueList *values; /* NULL when the query alone chooses. */
    uint64_t passed[PASS_REASONS];
    ConfirmLettersResponse *out;
} Confirming;

static bool is_listed(Confirming *confirming, const Letter *letter)
{
    g_auto(BodyView) view = {confirming->field.decoders, letter, .may_wait = true};
    Truth truth = letter_is_damaged(letter)
                      ? TRUTH_UNKNOWN
                      : value_list_match(confirming->values, &confirming->field, &view);
    ConfirmLettersResponse *out = confirming->out;
    Arena *arena = confirming->reader->arena;
    out->unknown_count += truth == TRUTH_UNKNOWN;
    if (truth == TRUTH_UNKNOWN && out->n_undecoded_ids < UNDECODED_IDS_MAX)
        ARENA_APPEND(arena, out->undecoded_ids, out->n_undecoded_ids,
                     arena_strdup(arena, letter->id));
    return truth == TRUTH_YES;
}

static bool keep_listed(Confirming *confirming, Arena *arena, Found *found, Error *err)
{
    Id *ids = ARENA_NEW(arena, Id, found->count);
    Letter **whole = ARENA_NEW(arena, Letter *, found->count);
    for (size_t i = 0; i < found->count; i++)
        ids[i] = id_of(found->letters[i]->id);
    size_t kept = 0;
    for (size_t start = 0, loaded = 0; start < found->count; start += loaded) {
        g_autoptr(Arena) scratch = arena_new();
        if (!reader_load_messages(confirming->reader, ids + start, found->count - start,
                                  CHUNK_BYTES, scratch, whole, &loaded, err))
            return false;
        for (size_t i = 0; i < loaded; i++)
            /* A dead copy has the payment's values, and is not the payment. */
            if (whole[i] && whole[i]->doubt != DOUBT__DOUBT_COPY && is_listed(confirming, whole[i]))
                found->letters[kept++] = found->letters[start + i];
    }
    found->count = kept;
    return true;
}

static bool confirm_found(Confirming *confirming, Arena *arena, Found found, Error *err)
{
    IdList chosen = {ARENA_NEW(arena, Id, found.count), 0};
    for (size_t i = 0; i < found.count; i++) {
        const Letter *letter = found.letters[i];
        PassReason reason = triage_pass_reason(&triage_confirm, letter, confirming->cutoff);
        if (reason) {
            confirming->passed[reason]++;
            continue;
        }
        chosen.items[chosen.count++] = id_of(letter->id);
        confirming->out->open_count += letter->state == STATE__STATE_OPEN;
    }
    size_t changed = chosen.count;
    if (chosen.count > 0 && !confirming->dry_run &&
        !triage_apply(confirming->reader->db, &confirming->triage, chosen.items, chosen.count,
                      &changed, err))
        return false;
    confirming->out->count += changed;
    confirming->passed[PASS_REASON__PASS_REASON_CHANGED] += chosen.count - changed;
    return true;
}

/* The letters of `earlier` that died again, and for which one of `newer` now stands. */
static size_t count_replaced(Found earlier, Found newer)
{
    g_autoptr(GHashTable) previous = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < newer.count; i++)
        g_hash_table_add(previous, (void *)newer.letters[i]->previous_id);
    size_t count = 0;
    for (size_t i = 0; i < earlier.count; i++)
        count += earlier.letters[i]->state == STATE__STATE_DIED_AGAIN &&
                 !earlier.letters[i]->confirmation &&
                 g_hash_table_contains(previous, earlier.letters[i]->id);
    return count;
}

/* A list names payments, so it follows each to the letter that could send it again. A query alone
 * does not: that a job's letters were processed says nothing of those that failed. */
static bool confirm_chunk(Confirming *confirming, Search *search, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Found found;
    if (!reader_search(confirming->reader, search, CHUNK_LETTERS, SIZE_MAX, arena, &found, err))
        return false;
    if (!confirming->values)
        return confirm_found(confirming, arena, found, err);
    if (!keep_listed(confirming, arena, &found, err))
        return false;
    for (Found newer; found.count > 0; found = newer) {
        if (!newer_letters_outside(confirming->reader, search->query, found, arena, &newer, err) ||
            !keep_listed(confirming, arena, &newer, err) ||
            !confirm_found(confirming, arena, found, err))
            return false;
        confirming->passed[PASS_REASON__PASS_REASON_DIED_AGAIN] -= count_replaced(found, newer);
    }
    return true;
}

static bool open_list(Confirming *confirming, const ConfirmLettersRequest *request,
                      const Query *query, Error *err)
{
    Reader *reader = confirming->reader;
    if ((*request->field != '\0') != (request->n_values > 0))
        return error_set(err, ERROR_INVALID, "give both field and values, or neither");
    if (request->n_values == 0)
        return true;
    if (request->n_values > VALUES_MAX)
        return error_set(err, ERROR_TOO_LARGE, "values: the limit is %d in one request",
                         VALUES_MAX);
    if (!field_parse(reader->arena, request->field, query->keys, &confirming->field, err))
        return error_wrap(err, "field");
    confirming->values = value_list_new(reader->arena, request->values, request->n_values);
    reader->budget_us += (int64_t)request->n_values * BUDGET_PER_VALUE_US;
    return true;
}

bool triage_confirm_letters(Reader *reader, const ConfirmLettersRequest *request,
                            ConfirmLettersResponse *out, Error *err)
{
    if (request->query[strspn(request->query, " \t\r\n")] == '\0')
        return error_set(err, ERROR_INVALID,
                         "query is required: to look at every letter, say 'queue:*'");
    Page page = {0};
    Confirming confirming = {.reader = reader, .dry_run = request->dry_run, .out = out};
    if (!triage_open_page(reader,
                          &(TriageRequest){request->query, request->note, request->dry_run,
                                           request->cutoff, request->page_token},
                          &page, &confirming.cutoff, err))
        return false;
    /* A list that is too long for one request comes in several, which share their cutoff. */
    Page first = {.now_us = id_time_us(confirming.cutoff)};
    confirming.triage =
        (Triage){&triage_confirm, triage_audit_id(reader, &first, "confirm", request->query),
                 reader->caller.actor, request->query, .note = request->note};
    Search *search = &page.search;
    if (!open_list(&confirming, request, search->query, err))
        return false;
    if (confirming.values)
        confirming.triage.query =
            arena_printf(reader->arena, "%s, by a list of %s", request->query, request->field);
    do {
        if (!confirm_chunk(&confirming, search, err))
            return false;
    } while (!search->finished && reader_has_time(reader));

    for (size_t i = 0; i < request->n_values; i++)
        if (value_list_has_matched(confirming.values, i))
            ARENA_APPEND(reader->arena, out->matched, out->n_matched, (uint32_t)i);
    out->unknown_count += search->unknown_count;
    triage_answer_passed_over(
        reader->arena, confirming.passed,
        (TriageAnswer){.passed_over = &out->passed_over, .reason_count = &out->n_passed_over});
    out->cutoff = id_format(reader->arena, confirming.cutoff);
    out->next_page_token = page_next_token(reader->arena, &page);
    return !search->finished || reader_archived_months(reader, search->query, &out->archived_months,
                                                       &out->n_archived_months, err);
}

bool triage_parse_value_file(Reader *reader, const ParseValueFileRequest *request,
                             ParseValueFileResponse *out, Error *err)
{
    Arena *arena = reader->arena;
    ValueFile file;
    if (!value_file_parse(arena, request->content, &file, err))
        return error_wrap(err, "the file");
    if (file.count > VALUES_MAX)
        return error_set(err, ERROR_TOO_LARGE,
                         "the file has more than %d values: split it, or use dlo confirm",
                         VALUES_MAX);
    out->n_values = out->n_lines = file.count;
    out->values = ARENA_NEW(arena, const char *, file.count);
    out->lines = ARENA_NEW(arena, uint32_t, file.count);
    for (uint32_t i = 0; i < file.count; i++) {
        out->values[i] = file.values[i].text;
        out->lines[i] = file.values[i].line;
        if (value_may_be_rounded(file.values[i].text))
            ARENA_APPEND(arena, out->may_be_rounded, out->n_may_be_rounded, i);
    }
    out->may_have_title = value_file_has_title(&file, request->field);
    return true;
}
