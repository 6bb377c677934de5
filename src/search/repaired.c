/* search/repaired.c: most jobs have no repair, and their letters' timelines are not read. */
#include "search/repaired.h"

#include "store/jobs/jobs.h"

static bool may_have_repaired(Reader *reader, RepairingJobs *jobs, const char *id, bool *out,
                              Error *err)
{
    for (size_t i = 0; i < jobs->count; i++) {
        if (g_str_equal(jobs->items[i].id, id)) {
            *out = jobs->items[i].has_repair;
            return true;
        }
    }
    g_autoptr(Arena) scratch = arena_new();
    JobRecord record;
    bool is_known = job_get(reader->db, id_of(id), scratch, &record, err);
    if (!is_known && err->code != ERROR_NOT_FOUND)
        return false;
    *out = !is_known || *record.job->repair != '\0';
    RepairingJob job = {arena_strdup(reader->arena, id), *out};
    ARENA_APPEND(reader->arena, jobs->items, jobs->count, job);
    return true;
}

static Message *latest_sent(const Letter *letter)
{
    for (size_t i = letter->n_timeline; i > 0; i--) {
        const TimelineEntry *entry = letter->timeline[i - 1];
        if (entry->step == STEP__STEP_REPLAYED || entry->step == STEP__STEP_REPLAY_IN_DOUBT)
            return entry->sent_message;
    }
    return NULL;
}

bool repaired_letters_load(Reader *reader, RepairingJobs *jobs, Letter *const *letters,
                           size_t count, Arena *arena, Letter **sent, Error *err)
{
    if (!reader_connect(reader, err))
        return false;
    Letter **copies = ARENA_NEW(arena, Letter *, count);
    size_t *places = ARENA_NEW(arena, size_t, count);
    size_t wanted = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_wanted = false;
        if (letters[i] && letters[i]->state == STATE__STATE_REPLAYED &&
            !may_have_repaired(reader, jobs, letters[i]->job_id, &is_wanted, err))
            return false;
        if (is_wanted) {
            places[wanted] = i;
            copies[wanted++] = arena_copy(arena, letters[i], sizeof(Letter));
        }
    }
    if (wanted > 0 && !reader_load_timelines(reader, copies, wanted, arena, err))
        return false;
    for (size_t i = 0; i < wanted; i++) {
        copies[i]->message = latest_sent(copies[i]);
        sent[places[i]] = copies[i]->message ? copies[i] : NULL;
    }
    return true;
}
