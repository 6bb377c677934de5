/* archive/rewrite.c: many files go into one commit of the manifest, which lists them all. */
#include "archive/rewrite.h"

#include "archive/files.h"
#include "archive/format/lines.h"
#include "archive/writer.h"
#include "base/clock.h"

/* This bounds the work that a crash undoes. */
#define BATCH_US (10 * SECOND_US)

typedef struct {
    MonthEdit *edit;
    const Rewrite *rewrite;
    Arena *arena;
    ArchiveFile **files; /* What takes the place of those gone through. */
    size_t count;
    uint64_t rewritten;
    uint64_t entries;
} Batch;

static bool may_hold_any(const ArchiveFile *file, IdSet ids)
{
    size_t first = id_set_seek(ids, id_of(file->first_id));
    return first < ids.count && id_compare(ids.items[first], id_of(file->last_id)) <= 0;
}

static uint64_t censor_timeline(const Censor *censor, Arena *arena, Letter *letter)
{
    uint64_t changed = 0;
    for (size_t i = 0; censor && i < letter->n_timeline; i++)
        changed += censor_timeline_entry(censor, arena, letter->timeline[i]);
    return changed;
}

static bool would_change(const Rewrite *rewrite, Bytes content, bool *changes, Error *err)
{
    g_autoptr(LineReader) reader = line_reader_of(content);
    for (Line line; line_reader_next(reader, &line, err);) {
        g_autoptr(Arena) arena = arena_new();
        Letter *letter = NULL;
        *changes = line.number > 0 && id_set_has(rewrite->dropped, line_id(line.text));
        if (line.number == 0 || *changes)
            return true;
        if (rewrite->censor && !line_parse(arena, line.text, &letter, err))
            return false;
        *changes = letter && censor_timeline(rewrite->censor, arena, letter) > 0;
        if (*changes)
            return true;
    }
    return false;
}

static bool copy_line(Batch *batch, Writer *writer, Bytes line, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Letter *letter = NULL;
    if (!line_parse(arena, line, &letter, err))
        return false;
    uint64_t changed = censor_timeline(batch->rewrite->censor, arena, letter);
    if (changed == 0)
        return writer_add(writer, line, letter, err);
    batch->entries += changed;
    g_autoptr(GString) text = g_string_new(NULL);
    Letter *presentable = proto_copy(arena, letter);
    letter_make_presentable(arena, presentable);
    line_append(text, presentable);
    return writer_add(writer, bytes_of(text->str, text->len), letter, err);
}

static bool write_anew(Batch *batch, Bytes content, Error *err)
{
    MonthEdit *edit = batch->edit;
    if (!month_claim(edit, err))
        return false;
    size_t file_letters = (size_t)edit->archive->config->archive.file_letters;
    g_autoptr(Writer) writer =
        writer_new(edit->archive, edit->manifest, file_letters, batch->arena);
    g_autoptr(LineReader) reader = line_reader_of(content);
    for (Line line = {.number = 1}; line.number > 0;)
        if (!line_reader_next(reader, &line, err) ||
            (line.number > 0 && !id_set_has(batch->rewrite->dropped, line_id(line.text)) &&
             !copy_line(batch, writer, line.text, err)))
            return false;
    ArchiveFile **files = NULL;
    size_t count = 0;
    if (!writer_finish(writer, &files, &count, err))
        return false;
    for (size_t i = 0; i < count; i++)
        ARENA_APPEND(batch->arena, batch->files, batch->count, files[i]);
    batch->rewritten++;
    return true;
}

static bool take_file(Batch *batch, size_t index, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    const MonthEdit *edit = batch->edit;
    const Rewrite *rewrite = batch->rewrite;
    const ArchiveFile *file = edit->manifest->files[index];
    Bytes content = {0};
    bool changes = false;
    if ((rewrite->censor || may_hold_any(file, rewrite->dropped)) &&
        !(object_read(edit->archive, edit->manifest, file->letters, arena, &content, err) &&
          would_change(rewrite, content, &changes, err))) {
        if (!rewrite->receipt || err->code == ERROR_CANCELLED)
            return false;
        const char *path = file_path(arena, edit->manifest, file->letters->name);
        receipt_add_left(rewrite->receipt, LEFT_FILE, path, file_problem(arena, path, err));
    }
    if (changes)
        return write_anew(batch, content, err);
    ARENA_APPEND(batch->arena, batch->files, batch->count, proto_copy(batch->arena, file));
    return true;
}

bool month_rewrite(MonthEdit *edit, const Rewrite *rewrite, Error *err)
{
    bool has_work = rewrite->censor || rewrite->dropped.count > 0;
    for (size_t start = 0; has_work && start < edit->manifest->n_files;) {
        g_autoptr(Arena) arena = arena_new();
        Batch batch = {.edit = edit, .rewrite = rewrite, .arena = arena};
        int64_t deadline_us = clock_steady_us() + BATCH_US;
        size_t end = start;
        do {
            if (!take_file(&batch, end++, err))
                return false;
        } while (end < edit->manifest->n_files && clock_steady_us() < deadline_us);
        if (batch.rewritten > 0 &&
            !month_splice(edit, start, end - start, batch.files, batch.count, err))
            return false;
        start += batch.count;
        if (rewrite->receipt) {
            rewrite->receipt->fields->rewritten_file_count += batch.rewritten;
            receipt_add_cleared(rewrite->receipt, "timeline entries of other letters",
                                batch.entries);
        }
    }
    return true;
}
