/* archive/format/import_file.c: files of the wrong kind, and the digest of a file's letters. */
#include "archive/format/import_file.h"

#include "letter/column.h"

#include <string.h>

static bool is_csv_heading(Bytes line)
{
    Bytes start = bytes_slice(line, bytes_has_prefix(line, "\""), 100);
    g_autofree char *text = g_strndup(start.len ? (const char *)start.data : "", start.len);
    return field_prefix_size(text) > 0 ||
           letter_column_is_name(bytes_of(text, strcspn(text, "\",;\t\r")));
}

bool import_file_check_start(Line first, const char *name, Error *err)
{
    if (bytes_has_prefix(first.text, "["))
        return error_set(err, ERROR_CORRUPT,
                         "%s is a JSON array, not one letter a line: pipe it through jq -c '.[]'",
                         name);
    return !is_csv_heading(first.text) ||
           error_set(err, ERROR_CORRUPT,
                     "%s is CSV, which has no whole letters: export them as JSON Lines", name);
}

Bytes import_file_add(Arena *arena, Digest *digest, const Letter *letter)
{
    Bytes known_by = *letter->id ? bytes_of_string(letter->id) : proto_pack(arena, letter);
    *digest = DIGEST_OF(bytes_of(digest, sizeof *digest), known_by);
    return known_by;
}

const char *import_file_id(Arena *arena, const Digest *digest)
{
    return bytes_to_hex(arena, bytes_of(digest, sizeof(Id)));
}
