/* search/balance.c: each planned letter is looked at once, so the lines add up whatever happens to
 * the letters meanwhile. A page token holds the lines so far. */
#include "search/balance.h"

#include "letter/amount.h"
#include "search/repaired.h"

#include <inttypes.h>
#include <string.h>

#define KIND(name) BALANCE_KIND__BALANCE_KIND_##name

enum {
    CHUNK_BYTES = 8 << 20,
    TOKEN_BYTES_MAX = 8192,
    TOKEN_PARTS = 1 + 3 * BALANCE_KINDS,
};

typedef struct {
    uint64_t count;
    uint64_t summed;
    ExactSum sum;
} Line;

typedef struct {
    Reader *reader;
    Id job;
    const Field *field; /* NULL when nothing is added up. */
    RepairingJobs repairing;
    Id cursor;
    bool is_finished;
    Line lines[BALANCE_KINDS];
} Balancing;

static const char *write_token(Arena *arena, const Balancing *balancing)
{
    g_autoptr(GString) token = g_string_new(id_format(arena, balancing->cursor));
    for (const Line *line = balancing->lines; line < balancing->lines + BALANCE_KINDS; line++)
        g_string_append_printf(token, "_%" PRIu64 "_%" PRIu64 "_%s", line->count, line->summed,
                               sum_format(arena, &line->sum));
    return arena_strdup(arena, token->str);
}

static bool read_token(const char *token, uint64_t total, Balancing *balancing)
{
    if (strnlen(token, TOKEN_BYTES_MAX) == TOKEN_BYTES_MAX)
        return false;
    g_auto(GStrv) parts = g_strsplit(token, "_", -1);
    Error ignored;
    if (g_strv_length(parts) != TOKEN_PARTS || !id_parse(parts[0], &balancing->cursor, &ignored))
        return false;
    for (size_t kind = 0; kind < BALANCE_KINDS; kind++) {
        Line *line = &balancing->lines[kind];
        char **own = parts + 1 + 3 * kind;
        if (!g_ascii_string_to_unsigned(own[0], 10, 0, total, &line->count, NULL) ||
            !g_ascii_string_to_unsigned(own[1], 10, 0, line->count, &line->summed, NULL) ||
            !sum_restore(own[2], &line->sum))
            return false;
    }
    return true;
}

static bool add_amount(Line *line, const Field *field, const Letter *letter, Arena *scratch)
{
    g_auto(BodyView) view = {field->decoders, letter, .may_wait = true};
    ExactSum amount;
    if (amount_find(scratch, field, &view, &amount) != AMOUNT_NUMBER)
        return false;
    sum_add(&line->sum, &amount);
    line->summed++;
    return true;
}

static bool add_amounts(Balancing *balancing, const ChainEnds *ends, Arena *arena, Error *err)
{
    Id *ids = ARENA_NEW(arena, Id, ends->count);
    Line **lines = ARENA_NEW(arena, Line *, ends->count);
    Letter **letters = ARENA_NEW(arena, Letter *, ends->count);
    size_t count = 0;
    for (const ChainEnd *end = ends->items; end < ends->items + ends->count; end++) {
        if (end->letter) {
            ids[count] = id_of(end->letter->id);
            lines[count++] = &balancing->lines[balance_kind_of(end)];
        }
    }
    for (size_t start = 0, loaded = 0; start < count; start += loaded) {
        g_autoptr(Arena) scratch = arena_new();
        if (!reader_load_messages(balancing->reader, ids + start, count - start, CHUNK_BYTES,
                                  scratch, letters, &loaded, err))
            return false;
        Letter **sent = ARENA_NEW(scratch, Letter *, loaded);
        if (!repaired_letters_load(balancing->reader, &balancing->repairing, letters, loaded,
                                   scratch, sent, err))
            return false;
        for (size_t i = 0; i < loaded; i++) {
            /* What was sent may lack the field's header, or the envelope around its body. */
            if (sent[i] && add_amount(lines[start + i], balancing->field, sent[i], scratch))
                continue;
            if (letters[i])
                add_amount(lines[start + i], balancing->field, letters[i], scratch);
        }
    }
    return true;
}

static bool add_chunk(Balancing *balancing, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    ChainEnds ends;
    if (!reader_follow_plan(balancing->reader, balancing->job, &balancing->cursor, arena, &ends,
                            err))
        return false;
    balancing->is_finished = ends.count == 0;
    for (size_t i = 0; i < ends.count; i++)
        balancing->lines[balance_kind_of(&ends.items[i])].count++;
    return balancing->is_finished || !balancing->field || add_amounts(balancing, &ends, arena, err);
}

static BalanceLine *line_message(const Balancing *balancing, BalanceKind kind, const Line *line)
{
    Arena *arena = balancing->reader->arena;
    BalanceLine *message = PROTO_NEW(arena, balance_line);
    message->kind = kind;
    message->count = line->count;
    const char *word = kind ? proto_enum_word(arena, &balance_kind__descriptor, (int)kind) : "";
    if (kind != KIND(GONE) && kind != KIND(UNRECORDED))
        message->query =
            g_strdelimit(arena_printf(arena, "plan:%s%s%s", id_format(arena, balancing->job),
                                      kind ? "/" : "", word),
                         "_", '-');
    if (balancing->field) {
        message->sum_value_case = BALANCE_LINE__SUM_VALUE_SUM;
        message->sum = sum_format(arena, &line->sum);
        message->unsummed_count = line->count - line->summed;
    }
    return message;
}

static Balance *balance_message(Balancing *balancing, uint64_t total)
{
    Arena *arena = balancing->reader->arena;
    Balance *balance = PROTO_NEW(arena, balance);
    if (!id_is_set(balancing->cursor))
        balancing->lines[KIND(UNRECORDED)].count = total;
    Line all = {0};
    for (BalanceKind kind = KIND(SUCCEEDED); kind <= KIND(UNRECORDED); kind++) {
        const Line *line = &balancing->lines[kind];
        all.count += line->count;
        all.summed += line->summed;
        sum_add(&all.sum, &line->sum);
        if (kind <= KIND(NOT_SENT) || line->count > 0)
            ARENA_APPEND(arena, balance->lines, balance->n_lines,
                         line_message(balancing, kind, line));
    }
    balance->all = line_message(balancing, KIND(UNSPECIFIED), &all);
    return balance;
}

bool balance_of_job(Reader *reader, Job *job, const GetJobBalanceRequest *request,
                    GetJobBalanceResponse *out, Error *err)
{
    if (job->copy || job->erasure) {
        out->job = job;
        return *request->sum == '\0' ||
               error_set(err, ERROR_INVALID, "sum: %s, so it has no balance",
                         job->erasure ? "an erasure sends nothing"
                                      : "a job that sends copies changes no letter");
    }
    Field field;
    Balancing balancing = {reader, id_of(job->id), .field = *request->sum ? &field : NULL};
    if (balancing.field &&
        !field_parse(reader->arena, request->sum, &reader->config->keys, &field, err))
        return error_wrap(err, "sum");
    if (*request->page_token && !read_token(request->page_token, job->total, &balancing))
        return error_set(err, ERROR_INVALID, "page_token is not one that dlo gave out");
    do {
        if (!add_chunk(&balancing, err))
            return false;
    } while (!balancing.is_finished && reader_has_time(reader));
    if (!balancing.is_finished) {
        out->next_page_token = write_token(reader->arena, &balancing);
        return true;
    }
    job->balance = balance_message(&balancing, job->total);
    job->balance->sum_field = request->sum;
    out->job = job;
    return true;
}
