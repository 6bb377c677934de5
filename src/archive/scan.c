/* archive/scan.c: manifests and filters narrow, and the matcher decides. */
#include "archive/scan.h"

#include "archive/files.h"
#include "archive/format/filter.h"
#include "archive/format/lines.h"
#include "archive/format/manifest.h"
#include "archive/tombstones.h"
#include "base/clock.h"
#include "letter/cause/cause.h"
#include "store/archive/catalog.h"
#include "store/archive/erasure.h"
#include "store/causes/causes.h"
#include "store/letters/months.h"

/* A step stops going from filter to filter after this long. */
#define STEP_US (2 * SECOND_US)

typedef struct {
    const Archive *archive;
    Search *scan;
    size_t limit;
    size_t byte_limit;
    int64_t deadline_us;
    bool done;
    Arena *arena;
    Found *found;
    size_t bytes;
    bool full;
} Stepper;

/* A file goes missing when a run replaces it between the reading of its manifest and of itself.
 * If that is why `err` is set, this makes it say so. */
static bool was_replaced(const Archive *archive, int month, const ArchiveManifest *read, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    ArchiveManifest *now = NULL;
    Error ignored;
    if (err->code != ERROR_CORRUPT || !catalog_get(archive->db, month, arena, &now, &ignored) ||
        now->generation == read->generation)
        return false;
    error_set(err, ERROR_UNAVAILABLE, "%s is being rewritten; try again", read->month);
    return true;
}

static bool leave_out_erased(const Archive *archive, Found *found, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Id *ids = ARENA_NEW(arena, Id, found->count);
    for (size_t i = 0; i < found->count; i++)
        ids[i] = id_of(found->letters[i]->id);
    IdSet erased;
    if (!erased_among(archive->db, ids, found->count, arena, &erased, err))
        return false;
    size_t kept = 0;
    for (size_t i = 0; i < found->count; i++)
        if (!id_set_has(erased, ids[i]))
            found->letters[kept++] = found->letters[i];
    found->count = kept;
    return true;
}

static bool scan_lines(Stepper *step, LineReader *reader, Error *err)
{
    Search *scan = step->scan;
    Found *found = step->found;
    for (;;) {
        Line line;
        if (!line_reader_next(reader, &line, err))
            return false;
        step->full = found->count == step->limit ||
                     (found->count > 0 && step->bytes + line.text.len > step->byte_limit);
        if (line.number == 0 || step->full)
            return true;
        Id id = line_id(line.text);
        if (id_compare(id, scan->cursor) <= 0)
            continue;
        scan->finished = id_is_set(scan->before) && id_compare(id, scan->before) >= 0;
        if (scan->finished)
            return true;
        g_autoptr(Arena) scratch = arena_new();
        Letter *letter = NULL;
        if (!line_parse(scratch, line.text, &letter, err))
            return false;
        scan->cursor = id;
        g_auto(BodyView) view = query_view(scan->query, letter);
        bool is_owned = scope_owns_letter(scan->visibility.scope, letter) == TRUTH_YES;
        Truth truth = is_owned ? search_decide(scan, &view) : TRUTH_NO;
        scan->unknown_count += truth == TRUTH_UNKNOWN;
        if (truth != TRUTH_YES)
            continue;
        letter->archived = true;
        step->bytes += line.text.len;
        ARENA_APPEND(step->arena, found->letters, found->count, proto_copy(step->arena, letter));
    }
}

static bool file_may_be_owned(const ArchiveFile *file, const Scope *scope)
{
    for (size_t i = 0; i < file->n_origins; i++) {
        const Origin *origin = file->origins[i];
        if (*origin->queue == '\0' || scope_owns(scope, origin->broker, origin->queue))
            return true;
    }
    return file->n_origins == 0;
}

static bool scan_file(Stepper *step, const ArchiveManifest *manifest, const ArchiveFile *file,
                      Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    const Query *query = step->scan->query;
    Visibility visibility = step->scan->visibility;
    bool possible = file_may_match(file, query) && file_may_be_owned(file, visibility.scope);
    Bytes content;
    /* A filter knows the true values, so skipping a file would tell whether it has a masked one. */
    if (possible && !step->scan->for_erasure && !visibility.masking &&
        filter_applies(file, query)) {
        if (!object_read(step->archive, manifest, file->filter, arena, &content, err))
            return false;
        possible = filter_may_match(content, file, query);
    }
    step->done = (possible && !step->scan->for_erasure) || clock_steady_us() > step->deadline_us;
    if (!possible) {
        step->found->skipped_files++;
        step->scan->cursor = id_of(file->last_id);
        return true;
    }
    if (!object_read(step->archive, manifest, file->letters, arena, &content, err))
        return false;
    g_autoptr(LineReader) reader = line_reader_of(content);
    Id start = step->scan->cursor;
    step->found->generation = manifest->generation;
    if (!scan_lines(step, reader, err))
        return error_wrap(err, "%s", file_path(arena, manifest, file->letters->name));
    step->done |= step->full || step->scan->finished;
    /* Only a manifest that overstates its last id could keep the cursor from moving. */
    if (!step->full && id_equal(start, step->scan->cursor))
        step->scan->cursor = id_of(file->last_id);
    return true;
}

/* An erasure goes on without what it cannot read. */
static bool pass_over(Stepper *step, const char *path, const Error *failure)
{
    if (!step->scan->for_erasure || failure->code == ERROR_CANCELLED ||
        failure->code == ERROR_DEADLINE)
        return false;
    OptionList *unread = &step->found->unread;
    Option file = {arena_strdup(step->arena, path), file_problem(step->arena, path, failure)};
    ARENA_APPEND(step->arena, unread->items, unread->count, file);
    return true;
}

void scan_name_unread(const Found *found, RunReceipt *receipt)
{
    for (size_t i = 0; i < found->unread.count; i++) {
        const Option *file = &found->unread.items[i];
        receipt_add_left(receipt, *file->name ? LEFT_FILE : LEFT_ARCHIVE, file->name, file->value);
    }
}

static bool scan_month(Stepper *step, int month, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    ArchiveManifest *manifest = NULL;
    if (!catalog_get(step->archive->db, month, arena, &manifest, err))
        return false;
    for (size_t i = manifest_seek(manifest, step->scan->cursor);
         i < manifest->n_files && !step->done; i++) {
        const ArchiveFile *file = manifest->files[i];
        if (id_equal(id_of(file->last_id), step->scan->cursor) ||
            scan_file(step, manifest, file, err))
            continue;
        /* An erasure's next step reads the new manifest. */
        step->done = was_replaced(step->archive, month, manifest, err);
        if (step->done)
            return step->scan->for_erasure;
        if (!pass_over(step, file_path(arena, manifest, file->letters->name), err))
            return false;
        step->scan->cursor = id_of(file->last_id);
        step->done = clock_steady_us() > step->deadline_us;
    }
    return true;
}

bool scan_step(const Archive *archive, Search *scan, size_t limit, size_t byte_limit, Arena *arena,
               Found *out, Error *err)
{
    g_autoptr(Arena) scratch = arena_new();
    Stepper step = {.archive = archive,
                    .scan = scan,
                    .limit = limit,
                    .byte_limit = byte_limit,
                    .deadline_us = clock_steady_us() + STEP_US,
                    .arena = arena,
                    .found = out};
    CatalogMonths known;
    *out = (Found){0};
    if (!id_is_set(scan->cursor) &&
        !(manifests_discover(archive, err) && tombstones_discover(archive, err))) {
        if (!pass_over(&step, "", err))
            return false;
        scan->finished = err->code != ERROR_CORRUPT;
        if (scan->finished)
            return true;
    }
    if (!catalog_months(archive->db, scratch, &known, err))
        return false;
    for (size_t i = 0; i < known.count && !step.done; i++) {
        int month = known.items[i].month;
        if (known.items[i].has_manifest &&
            id_compare(scan->cursor, id_floor(month_start_us(month + 1))) < 0 &&
            !scan_month(&step, month, err))
            return false;
    }
    scan->finished |= !step.done;
    return out->count == 0 || leave_out_erased(archive, out, err);
}

/* Goes through `ids` from `*next` for as long as they are within the file. */
static bool find_in_file(const Archive *archive, const ArchiveManifest *manifest,
                         const ArchiveFile *file, IdSet ids, size_t *next, Arena *arena,
                         Letter **letters, Error *err)
{
    g_autoptr(Arena) scratch = arena_new();
    Bytes content;
    if (!object_read(archive, manifest, file->letters, scratch, &content, err))
        return false;
    g_autoptr(LineReader) reader = line_reader_of(content);
    Id last = id_of(file->last_id);
    Line line = {0};
    for (Id at = {0}; *next < ids.count && id_compare(ids.items[*next], last) <= 0; ++*next) {
        while (id_compare(at, ids.items[*next]) < 0) {
            if (!line_reader_next(reader, &line, err))
                return false;
            at = line.number > 0 ? line_id(line.text) : id_ceiling();
        }
        if (id_equal(at, ids.items[*next]) && !line_parse(arena, line.text, &letters[*next], err))
            return false;
    }
    return true;
}

bool archive_find(const Archive *archive, const Id *ids, size_t count, Arena *arena,
                  Letter **letters, uint32_t *generation, Error *err)
{
    g_autoptr(Arena) scratch = arena_new();
    int month = month_of_id(ids[0]);
    ArchiveManifest *manifest = NULL;
    *generation = 0;
    if (month >= month_of(clock_now_us()))
        return true;
    if (!manifest_refresh(archive, month, scratch, &manifest, NULL, err))
        return false;
    *generation = manifest->generation;
    for (size_t next = 0, index; next < count;) {
        index = manifest_seek(manifest, ids[next]);
        if (index == manifest->n_files)
            break;
        const ArchiveFile *file = manifest->files[index];
        if (id_compare(ids[next], id_of(file->first_id)) < 0)
            next++;
        else if (!find_in_file(archive, manifest, file, (IdSet){(Id *)ids, count}, &next, arena,
                               letters, err)) {
            was_replaced(archive, month, manifest, err);
            return false;
        }
    }
    return true;
}

bool archive_get(const Archive *archive, Id id, Arena *arena, Letter **letter, Cause **cause,
                 Error *err)
{
    IdSet erased;
    uint32_t generation = 0;
    Letter *found = NULL;
    if (!erased_among(archive->db, &id, 1, arena, &erased, err))
        return false;
    if (erased.count > 0)
        return error_set(err, ERROR_NOT_FOUND, "letter %s was erased", id_format(arena, id));
    if (id_time_us(id) < clock_now_us() &&
        !archive_find(archive, &id, 1, arena, &found, &generation, err))
        return error_wrap(err, "letter %s is not in the store", id_format(arena, id));
    if (!found)
        return error_set(err, ERROR_NOT_FOUND, "there is no letter %s", id_format(arena, id));
    found->archived = true;
    *letter = found;
    int64_t cause_id = 0;
    if (cause_id_parse(found->cause_id, &cause_id, err) &&
        cause_get(archive->db, cause_id, arena, cause, err))
        return true;
    /* A store that never had the letter does not know its cause. */
    *cause = cause_of(arena, found);
    (*cause)->id = found->cause_id;
    return err->code == ERROR_NOT_FOUND;
}
