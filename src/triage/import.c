/* triage/import.c: checking letters from outside, naming those without an id, and asking the
 * archive about each before the store takes it. */
#include "triage/triage.h"

#include "archive/scan.h"
#include "archive/tombstones.h"
#include "base/clock.h"
#include "base/digest.h"
#include "letter/header.h"
#include "letter/trace_context.h"
#include "store/archive/erasure.h"
#include "store/archive/import_pieces.h"
#include "store/letters/months.h"

#include <stdlib.h>
#include <string.h>

enum {
    IMPORT_LETTERS_MAX = 1000,
    FIRST_MONTH = 12 * 2000,
    NAME_BYTES_MAX = 1024,
    COUNTER_MAX = 1000000000,
    ATTEMPTS = 8,
    /* PostgreSQL keeps no value of 1 GiB. */
    LETTER_MIB_MAX = 1000,
};
#define CLOCK_SKEW_US HOUR_US
/* For a letter that dlo exported: it may have received it while its clock was wrong. */
#define WRONG_CLOCK_US (3650 * DAY_US)

static bool check_id(const char *field, const char *text, Id *id, Error *err)
{
    *id = (Id){0};
    return *text == '\0' || id_parse(text, id, err) || error_wrap(err, "%s", field);
}

/* Each month is a set of tables, so a wild time must not make one. */
static bool check_times(const Letter *letter, Id id, Error *err)
{
    if (!id_is_set(id) && !letter->receive_time)
        return true;
    int64_t time_us = id_is_set(id) ? id_time_us(id) : timestamp_to_us(letter->receive_time);
    if (id_is_set(id) && id.bytes[6] >> 4 != 7)
        return error_set(err, ERROR_INVALID, "id is not a UUIDv7: leave it out to get a new one");
    bool was_exported = id_is_set(id) && *letter->cause_id != '\0';
    if (time_us < month_start_us(FIRST_MONTH) ||
        time_us > clock_now_us() + (was_exported ? WRONG_CLOCK_US : CLOCK_SKEW_US))
        return error_set(err, ERROR_INVALID, "%s is before the year 2000 or in the future",
                         id_is_set(id) ? "the time in its id" : "receiveTime");
    return !letter->receive_time ||
           llabs(timestamp_to_us(letter->receive_time) - time_us) < SECOND_US ||
           error_set(err, ERROR_INVALID,
                     "receiveTime is not the time in its id: leave one of the two out");
}

static bool check_letter(const Letter *letter, Id *id, Error *err)
{
    Id other;
    if (letter->masking)
        return error_set(err, ERROR_INVALID,
                         "it was read with the support role, so it is masked: export it instead");
    /* A drain keeps a letter whose origin it cannot tell. */
    if (!letter->origin || (*letter->origin->queue == '\0' && !letter->source))
        return error_set(err, ERROR_INVALID, "origin.queue is required");
    if (MAX(strlen(letter->origin->queue), strlen(letter->origin->broker)) > NAME_BYTES_MAX &&
        !letter->source)
        return error_set(err, ERROR_INVALID, "origin: a name is longer than the limit of %d bytes",
                         NAME_BYTES_MAX);
    if (MAX(letter->revision, letter->replay_count) > COUNTER_MAX)
        return error_set(err, ERROR_INVALID, "revision or replayCount is over %d", COUNTER_MAX);
    return check_id("id", letter->id, id, err) && check_id("jobId", letter->job_id, &other, err) &&
           check_id("previousId", letter->previous_id, &other, err) &&
           check_times(letter, *id, err) &&
           (!letter->message || headers_check(letter->message, err) || error_wrap(err, "message"));
}

/* A file that was written by hand may call a letter both open and confirmed. */
static void complete_confirmation(Letter *letter)
{
    Confirmation *confirmation = letter->confirmation;
    if (!confirmation->by)
        confirmation->by = CONFIRMER__CONFIRMER_OPERATOR;
    if (!confirmation->prior_state || confirmation->prior_state == STATE__STATE_REPLAYING ||
        letter->state == STATE__STATE_DIED_AGAIN) {
        confirmation->prior_state = letter->state;
        confirmation->prior_doubt = letter->doubt;
    }
    if (letter->state == STATE__STATE_OPEN)
        letter->state = STATE__STATE_DISCARDED;
    letter->doubt = DOUBT__DOUBT_UNSPECIFIED;
}

static void complete_letter(Arena *arena, const Config *config, Letter *letter)
{
    letter_restore_exact_texts(letter);
    letter->failure = letter->failure ? letter->failure : PROTO_NEW(arena, failure);
    letter->revision = MAX(letter->revision, 1);
    if (*letter->id == '\0' && *letter->origin->broker == '\0' && config->brokers.count == 1)
        letter->origin->broker = config->brokers.items[0].name;
    if (*letter->trace_id == '\0')
        letter->trace_id = trace_id_of(arena, letter->message);
    /* Nothing here holds it, and the job or compensation that did may have sent it. */
    if (letter->state == STATE__STATE_REPLAYING)
        letter->doubt = *letter->job_id ? DOUBT__DOUBT_UNCONFIRMED_PUBLISH
                                        : DOUBT__DOUBT_UNCONFIRMED_COMPENSATION;
    if (letter->state == STATE__STATE_REPLAYING || letter->state == STATE__STATE_UNSPECIFIED)
        letter->state = STATE__STATE_OPEN;
    if (letter->confirmation)
        complete_confirmation(letter);
}

/* Leaves out what handling changes, so that a letter is known in any state. */
static Id identity_of(Arena *arena, const Letter *letter)
{
    Id content = content_digest(letter);
    Letter rest = LETTER__INIT;
    rest.receive_time = letter->receive_time;
    rest.source = letter->source;
    rest.deaths = letter->deaths;
    rest.n_deaths = letter->n_deaths;
    rest.labels = letter->labels;
    rest.n_labels = letter->n_labels;
    return digest_id(DIGEST_OF(bytes_of(&content, sizeof content), proto_pack(arena, &rest)));
}

static Id derive_id(int64_t time_us, Id identity, int64_t ordinal)
{
    int64_t portable = GINT64_TO_BE(ordinal);
    Digest digest =
        DIGEST_OF(bytes_of(&identity, sizeof identity), bytes_of(&portable, sizeof portable));
    Id id = id_new(time_us);
    memcpy(id.bytes + 8, digest.bytes, 8);
    id.bytes[8] = (id.bytes[8] & 0x3f) | 0x80;
    return id;
}

typedef struct {
    ImportItem *item;
    Id identity;
} Nameless;

/* The nth of equal lines gets the same id in every import of its file. Equal lines may be two
 * payments or one written twice, so all are kept and the later ones are doubtful. Leaves in `lines`
 * those that another file had first, each with an identity that only this file gives. */
static bool name_lines(Db *db, const ImportOptions *options, Nameless *lines, size_t *count,
                       bool are_repeats, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Id *identities = ARENA_NEW(arena, Id, *count);
    Occurrence *occurrences = ARENA_NEW(arena, Occurrence, *count);
    for (size_t i = 0; i < *count; i++)
        identities[i] = lines[i].identity;
    if (*count > 0 && !import_count_occurrences(db, options->audit_id, options->file, identities,
                                                *count, occurrences, err))
        return false;
    size_t left = 0;
    for (size_t i = 0; i < *count; i++) {
        ImportItem *item = lines[i].item;
        Letter *letter = item->letter;
        if (occurrences[i].ordinal == 0) {
            Digest own = DIGEST_OF(bytes_of(&identities[i], sizeof(Id)),
                                   bytes_of(&options->file, sizeof(Id)));
            lines[left++] = (Nameless){item, digest_id(own)};
            continue;
        }
        int64_t time_us = letter->receive_time ? timestamp_to_us(letter->receive_time)
                                               : occurrences[i].first_imported_us;
        item->id = derive_id(time_us, identities[i], occurrences[i].ordinal);
        if ((are_repeats || occurrences[i].ordinal > 1) && letter->state == STATE__STATE_OPEN &&
            !letter->doubt)
            letter->doubt = DOUBT__DOUBT_POSSIBLE_REDELIVERY;
    }
    *count = left;
    return true;
}

static bool name_letters(Db *db, const ImportOptions *options, ImportItem *items, size_t count,
                         Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Nameless *lines = ARENA_NEW(arena, Nameless, count);
    size_t found = 0;
    for (ImportItem *item = items; item < items + count; item++) {
        item->is_nameless = !id_is_set(item->id);
        if (item->is_nameless)
            lines[found++] = (Nameless){item, identity_of(arena, item->letter)};
    }
    if (!name_lines(db, options, lines, &found, false, err) ||
        !name_lines(db, options, lines, &found, true, err))
        return false;
    g_assert(found == 0);
    return true;
}

/* By id, and of one letter the latest revision first. */
static int item_order(const void *left, const void *right)
{
    const ImportItem *a = left;
    const ImportItem *b = right;
    int order = id_order(a, b);
    return order != 0 ? order : (int)b->letter->revision - (int)a->letter->revision;
}

static bool ask_archive(const Archive *archive, ImportItem *items, size_t count, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Id *ids = ARENA_NEW(arena, Id, count);
    Letter **archived = ARENA_NEW(arena, Letter *, count);
    for (size_t i = 0; i < count; i++)
        ids[i] = items[i].id;
    for (size_t start = 0, end = 0; start < count; start = end) {
        uint32_t generation = 0;
        while (end < count && month_of_id(ids[end]) == month_of_id(ids[start]))
            end++;
        if (!archive_find(archive, ids + start, end - start, arena, archived + start, &generation,
                          err))
            return false;
        for (size_t i = start; i < end; i++) {
            items[i].generation = generation;
            if ((i > 0 && id_equal(ids[i], ids[i - 1])) ||
                (archived[i] && !import_supersedes(items[i].letter, archived[i]->revision,
                                                   archived[i]->state, archived[i]->confirmation)))
                items[i].outcome = IMPORT_OUTCOME__IMPORT_OUTCOME_KNOWN;
        }
    }
    return true;
}

static bool store_imported(const Archive *archive, const ImportOptions *options, ImportItem *items,
                           size_t count, Error *err)
{
    for (int attempt = 1;; attempt++) {
        if (!ask_archive(archive, items, count, err))
            return false;
        if (import_store(archive->db, options, items, count, err))
            return true;
        if (err->code != ERROR_CONFLICT || attempt == ATTEMPTS)
            return false;
    }
}

bool letters_import(const Archive *archive, const ImportOptions *options, Letter **letters,
                    size_t count, Arena *arena, ImportResult **results, Error *err)
{
    ImportItem *items = ARENA_NEW(arena, ImportItem, count);
    size_t accepted = 0;
    for (size_t i = 0; i < count; i++) {
        Error refusal;
        Id id;
        results[i] = PROTO_NEW(arena, import_result);
        if (check_letter(letters[i], &id, &refusal)) {
            complete_letter(arena, archive->config, letters[i]);
            items[accepted++] = (ImportItem){.id = id, .letter = letters[i], .place = i};
        } else {
            results[i]->outcome = IMPORT_OUTCOME__IMPORT_OUTCOME_REFUSED;
            results[i]->error = arena_strdup(arena, refusal.message);
        }
    }
    if (!name_letters(archive->db, options, items, accepted, err))
        return false;
    for (size_t i = 0; i < accepted; i++)
        items[i].letter->receive_time = timestamp_new(arena, id_time_us(items[i].id));
    qsort(items, accepted, sizeof *items, item_order);
    if (!store_imported(archive, options, items, accepted, err))
        return false;
    for (size_t i = 0; i < accepted; i++) {
        results[items[i].place]->id = id_format(arena, items[i].id);
        results[items[i].place]->outcome = items[i].outcome;
    }
    return true;
}

ImportOptions triage_import_options(const Reader *reader, Id audit_id, const char *action,
                                    const char *note)
{
    ImportOptions options = {
        .config = reader->config, .audit_id = audit_id, .audit = AUDIT_ENTRY__INIT};
    options.audit.actor = reader->caller.actor;
    options.audit.action = action;
    options.audit.note = note;
    return options;
}

/* Sets `*whole` only for the last piece. */
static bool add_piece(Reader *reader, const LetterPiece *piece, Letter **whole, Error *err)
{
    Id upload;
    if (!id_parse(piece->upload_id, &upload, err))
        return error_wrap(err, "piece.upload_id");
    if (piece->size > (uint64_t)LETTER_MIB_MAX << 20)
        return error_set(err, ERROR_TOO_LARGE, "the letter is larger than the limit of %d MiB",
                         LETTER_MIB_MAX);
    if (!id_is_set(upload) || piece->bytes.len == 0 || piece->offset > piece->size ||
        piece->bytes.len > piece->size - piece->offset)
        return error_set(err, ERROR_INVALID, "piece: it needs an id, and bytes within its size");
    if (piece->offset + piece->bytes.len < piece->size)
        return import_piece_add(reader->db, upload, piece->offset, piece->bytes, err);
    g_autoptr(GByteArray) packed = g_byte_array_new();
    if (!import_pieces_take(reader->db, upload, piece->offset, packed, err))
        return false;
    g_byte_array_append(packed, piece->bytes.data, (guint)piece->bytes.len);
    return proto_unpack(reader->arena, &letter__descriptor, bytes_of(packed->data, packed->len),
                        whole, err) &&
           proto_check(*whole, err);
}

static Id file_digest(const char *file_id, Letter *const *letters, size_t count)
{
    Digest digest = DIGEST_OF(bytes_of_string(file_id));
    for (size_t i = 0; *file_id == '\0' && i < count; i++) {
        g_autoptr(Arena) arena = arena_new();
        digest = DIGEST_OF(bytes_of(&digest, sizeof digest), proto_pack(arena, letters[i]));
    }
    return digest_id(digest);
}

bool triage_import(Reader *reader, const ImportLettersRequest *request, ImportLettersResponse *out,
                   Error *err)
{
    Id import = id_new(clock_now_us());
    Letter *whole = NULL;
    if (request->n_letters > IMPORT_LETTERS_MAX)
        return error_set(err, ERROR_TOO_LARGE, "letters: the limit is %d in one request",
                         IMPORT_LETTERS_MAX);
    if (request->piece && request->n_letters > 0)
        return error_set(err, ERROR_INVALID, "give either letters or a piece");
    if (*request->import_id != '\0' && !id_parse(request->import_id, &import, err))
        return error_wrap(err, "import_id");
    if (!triage_check_note("note", request->note, err) || !reader_connect(reader, err) ||
        (*request->import_id == '\0' && !tombstones_discover(&reader->archive, err)) ||
        (request->piece && !add_piece(reader, request->piece, &whole, err)))
        return false;

    Letter **letters = whole ? &whole : request->letters;
    size_t count = whole ? 1 : request->n_letters;
    ImportOptions options = triage_import_options(reader, import, "import", request->note);
    options.file = file_digest(request->file_id, letters, count);
    out->import_id = id_format(reader->arena, import);
    out->results = ARENA_NEW(reader->arena, ImportResult *, count);
    if (!letters_import(&reader->archive, &options, letters, count, reader->arena, out->results,
                        err))
        return false;
    out->n_results = count;
    for (size_t i = 0; i < count; i++)
        out->doubtful_count +=
            out->results[i]->outcome == IMPORT_OUTCOME__IMPORT_OUTCOME_STORED && letters[i]->doubt;
    return true;
}
