/* archive/outdated.c: only the lines whose letters the store has too are parsed, which are few. */
#include "archive/outdated.h"

#include "archive/files.h"
#include "archive/format/lines.h"
#include "store/archive/due.h"

static bool find_in_store(Db *db, Bytes content, Arena *arena, DueLetters *out, Error *err)
{
    g_autoptr(LineReader) reader = line_reader_of(content);
    Id *ids = NULL;
    size_t count = 0;
    for (Line line; line_reader_next(reader, &line, err);) {
        if (line.number == 0)
            return stored_revisions(db, ids, count, arena, out, err);
        ARENA_APPEND(arena, ids, count, line_id(line.text));
    }
    return false;
}

static bool count_outdated(Bytes content, DueLetters stored, size_t *outdated, Error *err)
{
    g_autoptr(LineReader) reader = line_reader_of(content);
    for (const DueLetter *next = stored.items; next < stored.items + stored.count;) {
        g_autoptr(Arena) arena = arena_new();
        Line line;
        Letter *archived = NULL;
        if (!line_reader_next(reader, &line, err))
            return false;
        g_assert(line.number > 0);
        if (!id_equal(line_id(line.text), next->id))
            continue;
        if (!line_parse(arena, line.text, &archived, err))
            return false;
        *outdated += archived->revision > next++->revision;
    }
    return true;
}

bool check_store_is_current(const Archive *archive, const ArchiveManifest *manifest,
                            const ArchiveFile *file, Bytes content, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    DueLetters stored;
    size_t outdated = 0;
    if (!find_in_store(archive->db, content, arena, &stored, err) ||
        !count_outdated(content, stored, &outdated, err))
        return false;
    return outdated == 0 ||
           error_set(err, ERROR_CORRUPT,
                     "%s is ahead of the store in %zu of its letters, as after restoring a backup: "
                     "before any replay, bring them up to date with dlo archive restore",
                     file_path(arena, manifest, file->letters->name), outdated);
}
