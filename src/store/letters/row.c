/* store/letters/row.c: from rows and parts to Letters. */
#include "store/letters/row.h"

#include "base/clock.h"
#include "store/letters/hashes.h"
#include "store/letters/letters.h"
#include "store/letters/owners.h"

#include <stdlib.h>

/* What the structs of an unpacked letter take beyond its bytes. */
enum {
    LETTER_OVERHEAD_BYTES = 2048
};

static PartsPlace read_place(Rows *rows)
{
    PartsPlace place;
    place.blocks[0] = rows_id(rows);
    place.blocks[1] = rows_id(rows);
    place.has_old_parts = rows_bool(rows);
    return place;
}

Success success_of_column(int64_t column)
{
    return (Success){(Confirmer)(column >> 8), (State)(column >> 4 & 15), (Doubt)(column & 15)};
}

int success_column(Success success)
{
    return (int)(success.by << 8 | success.prior_state << 4 | success.prior_doubt);
}

LetterRow letter_row_read(Rows *rows, Arena *arena)
{
    Letter *letter = letter_new(arena);
    LetterRow row = {.id = rows_id(rows), .letter = letter};
    row.size = (size_t)rows_int(rows);
    row.place = read_place(rows);
    letter->id = id_format(arena, row.id);
    letter->receive_time = timestamp_new(arena, id_time_us(row.id));
    letter->cause_id = cause_id_format(arena, rows_int(rows));
    letter->state = (State)rows_int(rows);
    letter->revision = (uint32_t)rows_int(rows);
    letter->doubt = (Doubt)rows_int(rows);
    letter->job_id = id_format(arena, rows_id(rows));
    letter->previous_id = id_format(arena, rows_id(rows));
    letter->replay_count = (uint32_t)rows_int(rows);
    letter->failure->reason = (Reason)rows_int(rows);
    letter->failure->time = timestamp_new(arena, rows_time(rows));
    letter->origin->broker = rows_text(rows, arena);
    letter->origin->queue = rows_text(rows, arena);
    Success success = success_of_column(rows_int(rows));
    if (success.by) {
        letter->confirmation = PROTO_NEW(arena, confirmation);
        letter->confirmation->by = success.by;
        letter->confirmation->prior_state = success.prior_state;
        letter->confirmation->prior_doubt = success.prior_doubt;
    }
    return row;
}

bool letter_rows_keep_owned(Db *db, const Scope *scope, LetterRow *rows, size_t count, Error *err)
{
    if (!scope)
        return true;
    g_autofree Letter **letters = g_new(Letter *, count);
    for (size_t i = 0; i < count; i++)
        letters[i] = rows[i].letter;
    if (!letters_keep_owned(db, scope, letters, count, err))
        return false;
    for (size_t i = 0; i < count; i++)
        rows[i].letter = letters[i];
    return true;
}

size_t letter_rows_that_fit(const LetterRow *rows, size_t count, size_t byte_limit)
{
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        bytes += rows[i].letter ? rows[i].size + LETTER_OVERHEAD_BYTES : 0;
        if (bytes > byte_limit && i > 0)
            return i;
    }
    return count;
}

/* What was found for one letter. */
typedef struct {
    Id id;
    LetterRow *row;
    Letter *parts[PART_DRAINED + 1];
    const char *damage;
} Filling;

typedef struct {
    Loader *loader;
    Filling *letters; /* Sorted by id. */
    size_t count;
    Arena *arena;
    Arena *scratch;
} Fill;

static void take_part(Filling *letter, const WantedPart *found)
{
    letter->parts[found->place.kind] = found->part;
    letter->damage = found->damage ? found->damage : letter->damage;
}

static bool read_blocks(const Fill *fill, Error *err)
{
    WantedPart *wanted = ARENA_NEW(fill->scratch, WantedPart, 2 * fill->count);
    size_t count = 0;
    for (size_t i = 0; i < fill->count; i++) {
        const LetterRow *row = fill->letters[i].row;
        for (PartKind kind = PART_REPORT; kind <= PART_DRAINED; kind++) {
            Id block = row->place.blocks[kind - PART_REPORT];
            if (id_is_set(block))
                wanted[count++] = (WantedPart){{block, row->id, kind}, row->size, .number = i};
        }
    }
    if (!loader_read_blocks(fill->loader, wanted, count, fill->arena, err))
        return false;
    for (size_t i = 0; i < count; i++)
        take_part(&fill->letters[wanted[i].number], &wanted[i]);
    return true;
}

/* The same letter may be asked for twice. */
static Filling *first_with_id(const Fill *fill, Id id)
{
    Filling *letter = bsearch(&id, fill->letters, fill->count, sizeof(Filling), id_order);
    while (letter > fill->letters && id_equal(letter[-1].id, id))
        letter--;
    return letter;
}

static bool read_old_parts(const Fill *fill, Error *err)
{
    const Filling *end = fill->letters + fill->count;
    IdList ids = {0};
    size_t size = 0;
    for (Filling *letter = fill->letters; letter < end; letter++) {
        if (letter->row->place.has_old_parts) {
            ARENA_APPEND(fill->scratch, ids.items, ids.count, letter->id);
            size = MAX(size, letter->row->size);
        }
    }
    if (ids.count == 0)
        return true;
    OldPart *parts = NULL;
    size_t count = 0;
    if (!loader_read_old_parts(fill->loader, ids.items, ids.count, size, fill->arena, &parts,
                               &count, err))
        return false;
    g_autofree bool *has_some = g_new0(bool, fill->count);
    for (const OldPart *old = parts; old < parts + count; old++) {
        Id id = old->found.place.letter;
        for (Filling *letter = first_with_id(fill, id); letter < end && id_equal(letter->id, id);
             letter++) {
            take_part(letter, &old->found);
            has_some[letter - fill->letters] = true;
        }
    }
    for (size_t i = 0; i < fill->count; i++)
        if (fill->letters[i].row->place.has_old_parts && !has_some[i])
            fill->letters[i].damage = "it is not there";
    return true;
}

static void assemble(const Fill *fill, const Filling *filling)
{
    Letter *letter = filling->row->letter;
    Letter *report = filling->parts[PART_REPORT];
    Letter *drained = filling->parts[PART_DRAINED];
    if (filling->damage) {
        letter->message = letter->reported_message = NULL;
        letter->source = PROTO_NEW(fill->arena, source);
        letter->source->defect = arena_printf(fill->arena, LETTER_DAMAGED "%s", filling->damage);
    } else if (loader_pieces(fill->loader) & PIECES_OF(PIECE_ENVELOPE)) {
        parts_merge(letter, report, drained);
    } else {
        letter->message = drained ? drained->message : report->message;
    }
}

static bool is_same_place(const PartsPlace *a, const PartsPlace *b)
{
    return id_equal(a->blocks[0], b->blocks[0]) && id_equal(a->blocks[1], b->blocks[1]) &&
           a->has_old_parts == b->has_old_parts;
}

/* A part seems damaged too when its letter was erased, archived or converted after its row was
 * read. Leaves in the fill those that have moved, to be read again. */
static bool keep_those_that_moved(Fill *fill, Error *err)
{
    DbArray *ids = db_array_new(fill->scratch, db_id((Id){0}));
    for (size_t i = 0; i < fill->count; i++)
        db_array_add(ids, db_id(fill->letters[i].id));
    g_autoptr(Rows) rows = NULL;
    if (!db_query(loader_db(fill->loader), sql_letters_places, DB_VALUES(db_array(ids)), &rows,
                  err))
        return false;
    size_t moved = 0;
    for (size_t i = 0; rows_next(rows); i++) {
        Filling letter = fill->letters[i];
        bool is_stored = rows_bool(rows);
        letter.row->size = (size_t)rows_int(rows);
        PartsPlace place = read_place(rows);
        if (!is_stored) {
            letter.row->letter = NULL;
        } else if (is_same_place(&place, &letter.row->place)) {
            assemble(fill, &letter);
        } else {
            letter.row->place = place;
            fill->letters[moved++] = (Filling){.id = letter.id, .row = letter.row};
        }
    }
    fill->count = moved;
    return true;
}

bool letter_rows_fill(Loader *loader, LetterRow *rows, size_t count, Arena *arena, Error *err)
{
    g_autoptr(Arena) scratch = arena_new();
    Fill fill = {loader, ARENA_NEW(scratch, Filling, count), 0, arena, scratch};
    for (LetterRow *row = rows; row < rows + count; row++)
        if (row->letter)
            fill.letters[fill.count++] = (Filling){.id = row->id, .row = row};
    qsort(fill.letters, fill.count, sizeof(Filling), id_order);
    while (fill.count > 0) {
        if (!read_blocks(&fill, err) || !read_old_parts(&fill, err))
            return false;
        size_t unread = 0;
        for (Filling *letter = fill.letters; letter < fill.letters + fill.count; letter++) {
            if (!letter->parts[PART_REPORT] && !letter->parts[PART_DRAINED] && !letter->damage)
                letter->damage = "it has no part";
            if (letter->damage)
                fill.letters[unread++] = *letter;
            else
                assemble(&fill, letter);
        }
        fill.count = unread;
        if (unread > 0 && !keep_those_that_moved(&fill, err))
            return false;
    }
    return true;
}
