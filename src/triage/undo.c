/* triage/undo.c: reopening the letters that one discard set aside, and no others. */
#include "triage/triage.h"

#include "base/clock.h"
#include "store/audit.h"

/* One page of a request. */
typedef struct {
    Reader *reader;
    Id discard;
    Triage triage;
    bool dry_run;
    uint64_t reopened;
    uint64_t passed[PASS_REASONS];
} Undoing;

/* The timeline decides, not the revision, which also rises when nobody has decided anything: with
 * a regroup, a failed replay or a late report. */
static bool was_last_set_aside_at(const Letter *letter, int64_t time_us)
{
    for (size_t i = letter->n_timeline; i-- > 0;) {
        const TimelineEntry *entry = letter->timeline[i];
        if (entry->step == STEP__STEP_DISCARDED || entry->step == STEP__STEP_COMPENSATED)
            return entry->step == STEP__STEP_DISCARDED && timestamp_to_us(entry->time) == time_us;
    }
    return false;
}

/* `letters` has room for those of the chunk. */
static bool choose_letters(Undoing *undoing, const DiscardChunk *chunk, Arena *arena,
                           Letter **letters, size_t *chosen, Error *err)
{
    if (!reader_load_narrow(undoing->reader, chunk->letters, arena, letters, err))
        return false;
    size_t discarded = 0;
    for (size_t i = 0; i < chunk->letters.count; i++) {
        PassReason reason = letters[i]
                                ? triage_pass_reason(&triage_reopen, letters[i], id_ceiling())
                                : PASS_REASON__PASS_REASON_GONE;
        if (reason)
            undoing->passed[reason]++;
        else
            letters[discarded++] = letters[i];
    }
    if (discarded > 0 && !reader_load_timelines(undoing->reader, letters, discarded, arena, err))
        return false;
    for (size_t i = 0; i < discarded; i++)
        if (was_last_set_aside_at(letters[i], id_time_us(chunk->id)))
            letters[(*chosen)++] = letters[i];
    undoing->passed[PASS_REASON__PASS_REASON_DISCARDED_AGAIN] += discarded - *chosen;
    return true;
}

static bool undo_next_chunk(Undoing *undoing, Search *place, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Reader *reader = undoing->reader;
    DiscardChunk chunk;
    if (!reader_connect(reader, err) ||
        !discard_next_chunk(reader->db, undoing->discard, place->cursor, arena, &chunk, err))
        return false;
    place->cursor = chunk.id;
    place->finished = chunk.letters.count == 0;
    if (place->finished)
        return true;
    Letter **letters = ARENA_NEW(arena, Letter *, chunk.letters.count);
    size_t chosen = 0;
    if (!choose_letters(undoing, &chunk, arena, letters, &chosen, err))
        return false;
    size_t changed = chosen;
    if (chosen > 0 && !undoing->dry_run &&
        !triage_apply_unchanged(reader->db, &undoing->triage, letters, chosen, &changed, err))
        return false;
    undoing->reopened += changed;
    undoing->passed[PASS_REASON__PASS_REASON_CHANGED] += chosen - changed;
    return true;
}

/* As in the audit log, a discard is unknown unless the caller's teams own all its letters. */
static bool find_discard(Reader *reader, Id id, AuditEntry **out, Error *err)
{
    const Numbers *origins = NULL;
    if (!reader_origins(reader, &origins, err) ||
        !audit_get(reader->db, id, origins, reader->arena, out, err))
        return false;
    if (!*out || !g_str_equal((*out)->action, triage_discard.action))
        return error_set(err, ERROR_NOT_FOUND,
                         "there is no discard %s; dlo audit --action discard lists them",
                         id_format(reader->arena, id));
    return (*out)->undoable ||
           error_set(err, ERROR_CONFLICT,
                     "discard %s was made by a version of dlo that kept no list of its letters; "
                     "use dlo reopen with a query",
                     (*out)->id);
}

bool triage_undo_discard(Reader *reader, const UndoDiscardRequest *request,
                         UndoDiscardResponse *out, Error *err)
{
    Undoing undoing = {.reader = reader, .dry_run = request->dry_run};
    Page page;
    if (!id_parse(request->discard_id, &undoing.discard, err))
        return error_wrap(err, "the discard's id");
    if (!triage_check_note("note", request->note, err) ||
        !page_open(0, request->page_token, &page, err) ||
        !find_discard(reader, undoing.discard, &out->discard, err))
        return false;
    const char *detail = arena_printf(reader->arena, "undoes discard %s", out->discard->id);
    undoing.triage = (Triage){.kind = &triage_reopen,
                              .audit_id = triage_audit_id(reader, &page, "reopen", detail),
                              .actor = reader->caller.actor,
                              .query = "",
                              .note = request->note,
                              .detail = detail};
    do {
        if (!undo_next_chunk(&undoing, &page.search, err))
            return false;
    } while (!page.search.finished && reader_has_time(reader));
    out->count = undoing.reopened;
    out->next_page_token = page_next_token(reader->arena, &page);
    triage_answer_passed_over(
        reader->arena, undoing.passed,
        (TriageAnswer){.passed_over = &out->passed_over, .reason_count = &out->n_passed_over});
    return true;
}
