/* archive/merge.c: one pass over an old file and the store's letters, both in order of id. */
#include "archive/merge.h"

#include "archive/files.h"
#include "archive/format/lines.h"
#include "archive/format/manifest.h"
#include "archive/writer.h"
#include "base/log.h"
#include "schemas/carried.h"
#include "store/letters/hashes.h"
#include "store/letters/letters.h"

enum {
    /* One merge takes about this much from the store, which bounds the work that a crash undoes. */
    MERGE_BYTES = 64 << 20,
    LOAD_LETTERS = 500,
    LOAD_BYTES = 4 << 20,
};

typedef struct {
    MonthEdit *edit;
    size_t index;
    Arena *arena;
    Writer *writer;
    GString *text;
    LineReader *old; /* NULL when there is no old file. */
    Line next;       /* Its next line. */
} Merge;

static void merge_clear(Merge *merge)
{
    writer_free(merge->writer);
    line_reader_free(merge->old);
    g_string_free(merge->text, true);
    arena_free(merge->arena);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Merge, merge_clear)

static Merge merge_new(MonthEdit *edit, size_t index)
{
    return (Merge){.edit = edit, .index = index, .arena = arena_new(), .text = g_string_new(NULL)};
}

static bool open_old_file(Merge *merge, Error *err)
{
    const MonthEdit *edit = merge->edit;
    Bytes content;
    if (!object_read(edit->archive, edit->manifest, edit->manifest->files[merge->index]->letters,
                     merge->arena, &content, err))
        return false;
    merge->old = line_reader_of(content);
    return line_reader_next(merge->old, &merge->next, err);
}

/* The letters are shared out evenly, so that one more than fits does not make a file of one. */
static bool open_writer(Merge *merge, size_t added, Error *err)
{
    MonthEdit *edit = merge->edit;
    if (!month_claim(edit, err))
        return false;
    size_t total = added + (merge->old ? edit->manifest->files[merge->index]->letter_count : 0);
    size_t most = (size_t)edit->archive->config->archive.file_letters;
    size_t files = (total + most - 1) / most;
    merge->writer =
        writer_new(edit->archive, edit->manifest, (total + files - 1) / files, merge->arena);
    return true;
}

static bool copy_old_letters(Merge *merge, Id before, Error *err)
{
    while (merge->next.number > 0 && id_compare(line_id(merge->next.text), before) < 0) {
        g_autoptr(Arena) arena = arena_new();
        Bytes line = merge->next.text;
        Letter *letter = NULL;
        if (!line_parse(arena, line, &letter, err) ||
            !writer_add(merge->writer, line, letter, err) ||
            !line_reader_next(merge->old, &merge->next, err))
            return false;
    }
    return true;
}

static bool commit(Merge *merge, Error *err)
{
    ArchiveFile **files = NULL;
    size_t count = 0;
    return copy_old_letters(merge, id_ceiling(), err) &&
           writer_finish(merge->writer, &files, &count, err) &&
           month_splice(merge->edit, merge->index, merge->old ? 1 : 0, files, count, err);
}

/* The letter as its line reads back, or NULL if that is not exactly the letter. */
static const Letter *encode(Arena *arena, Letter *letter, GString *text)
{
    Bytes original = proto_pack(arena, letter);
    letter_make_presentable(arena, letter);
    line_append(g_string_truncate(text, 0), letter);
    Letter *copy = NULL;
    Error err;
    if (!letter_is_damaged(letter) &&
        line_parse(arena, bytes_of(text->str, text->len), &copy, &err) &&
        bytes_equal(proto_pack(arena, copy), original))
        return copy;
    log_warn("a letter stays in the store because it cannot be archived exactly",
             LOG_TEXT("letter", letter->id));
    return NULL;
}

/* Of two copies the later revision stays. The store's is the earlier one only when the store was
 * put back from a backup. */
static bool add_letter(Merge *merge, Arena *arena, const Letter *letter, Error *err)
{
    Id id = id_of(letter->id);
    if (!copy_old_letters(merge, id, err))
        return false;
    if (merge->next.number > 0 && id_equal(line_id(merge->next.text), id)) {
        Letter *archived = NULL;
        if (!line_parse(arena, merge->next.text, &archived, err))
            return false;
        if (archived->revision > letter->revision)
            return true;
        if (!line_reader_next(merge->old, &merge->next, err))
            return false;
    }
    return writer_add(merge->writer, bytes_of(merge->text->str, merge->text->len), letter, err);
}

/* Appends to `written`, which may be the array that `due` points into. */
static bool add_some(Merge *merge, DueLetters due, size_t *loaded, DueLetters *written, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Db *db = merge->edit->archive->db;
    size_t count = MIN(due.count, LOAD_LETTERS);
    Id *ids = ARENA_NEW(arena, Id, count);
    Letter **letters = ARENA_NEW(arena, Letter *, count);
    for (size_t i = 0; i < count; i++)
        ids[i] = due.items[i].id;
    if (!db_begin(db, err) ||
        !letters_load(db, ids, count, LOAD_BYTES, arena, letters, loaded, err))
        return false;
    size_t unchanged = 0;
    for (size_t i = 0; i < *loaded; i++)
        if (letters[i] && letters[i]->revision == due.items[i].revision)
            letters[unchanged++] = letters[i];
    if (!letters_load_timelines(db, letters, unchanged, arena, err))
        return false;
    db_rollback(db);

    for (size_t i = 0; i < unchanged; i++) {
        g_autoptr(Arena) scratch = arena_new();
        /* One whose registry is out of reach waits for a later run. */
        if (letter_add_schema(scratch, &merge->edit->archive->config->decoders, letters[i], NULL) ==
            SCHEMA_AWAITED)
            continue;
        const Letter *letter = encode(scratch, letters[i], merge->text);
        if (!letter)
            continue;
        if (!add_letter(merge, scratch, letter, err))
            return false;
        written->items[written->count++] =
            (DueLetter){id_of(letter->id), letter->revision, 0, cause_id_of(letter->cause_id)};
    }
    return true;
}

bool merge_in(MonthEdit *edit, DueLetters *due, Id *last, Error *err)
{
    Id first = due->items[0].id;
    g_auto(Merge) merge = merge_new(edit, manifest_seek(edit->manifest, first));
    Id end = id_ceiling();
    bool within = false;
    if (merge.index < edit->manifest->n_files) {
        const ArchiveFile *file = edit->manifest->files[merge.index];
        within = id_compare(first, id_of(file->first_id)) >= 0;
        end = id_of(within ? file->last_id : file->first_id);
    }
    size_t count = 0;
    for (size_t bytes = 0; count < due->count && bytes < MERGE_BYTES &&
                           id_compare(due->items[count].id, end) < (within ? 1 : 0);)
        bytes += due->items[count++].size;

    *last = due->items[count - 1].id;
    if ((within && !open_old_file(&merge, err)) || !open_writer(&merge, count, err))
        return false;
    DueLetters written = {due->items, 0};
    for (size_t done = 0, loaded = 0; done < count; done += loaded)
        if (!add_some(&merge, (DueLetters){due->items + done, count - done}, &loaded, &written,
                      err))
            return false;
    *due = written;
    return commit(&merge, err) &&
           due_leave(edit->archive->db, edit->order, count - written.count, err);
}
