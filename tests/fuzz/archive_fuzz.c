/* fuzz/archive_fuzz.c: what dlo reads back from an archive. The first line is "manifest" for a
 * manifest, "xml" for an answer of S3, and anything else for a file of letters. */
#include "archive/format/filter.h"
#include "archive/format/lines.h"
#include "archive/format/manifest.h"
#include "fuzz/input.h"
#include "fuzz/oracle.h"
#include "net/aws/xml.h"

#include <string.h>
#include <zstd.h>

enum {
    MONTH = 12 * 2024 + 2,
    LINES_MAX = 1000
};

typedef struct {
    Backend backend;
    Bytes content;
} OneFile;

static bool get_the_file(Backend *backend, const char *name G_GNUC_UNUSED,
                         size_t limit G_GNUC_UNUSED, Arena *arena G_GNUC_UNUSED, Bytes *out,
                         Error *err G_GNUC_UNUSED)
{
    *out = ((OneFile *)backend)->content;
    return true;
}

/* A manifest that is accepted leads to each of its files, and to nothing outside its folder. */
static void check_manifest(Arena *arena, Bytes json)
{
    static const BackendDriver driver = {.get = get_the_file};
    OneFile file = {{.driver = &driver}, json};
    ArchiveManifest *manifest = NULL;
    Query *query = NULL;
    Error err;
    if (!manifest_fetch(&(Archive){.backend = &file.backend}, MONTH, arena, &manifest, &err)) {
        check_error(&err);
        return;
    }
    CHECK_OK(query_parse(arena, "since:2024-03-01 received-until:2024-04-01 queue:orders", NULL, 0,
                         &query, &err));
    for (size_t i = 0; i < manifest->n_files; i++) {
        const ArchiveFile *listed = manifest->files[i];
        g_assert(manifest_seek(manifest, id_of(listed->first_id)) == i);
        g_assert(manifest_seek(manifest, id_of(listed->last_id)) == i);
        g_assert(!strchr(listed->letters->name, '/') && listed->letters->name[0] != '.');
        g_assert(!strchr(listed->filter->name, '/') && listed->filter->name[0] != '.');
        file_may_match(listed, query);
    }
}

static void check_xml(Arena *arena, Bytes xml)
{
    TextList keys = {0};
    if (!xml_texts(arena, xml, "Key", &keys))
        return;
    for (size_t i = 0; i < keys.count; i++) {
        check_text(keys.items[i]);
        g_autofree char *again = g_markup_printf_escaped("<Key>%s</Key>", keys.items[i]);
        if (!strchr(again, '\r'))
            g_assert_cmpstr(xml_text(arena, bytes_of_string(again), "Key"), ==, keys.items[i]);
    }
}

static void check_line(Arena *arena, Bytes line)
{
    Letter *letter = NULL;
    Error err;
    if (!line_parse(arena, line, &letter, &err)) {
        check_error(&err);
        return;
    }
    g_assert(!id_is_set(line_id(line)) || id_equal(line_id(line), id_of(letter->id)));

    Letter *shown = proto_copy(arena, letter);
    Letter *again = NULL;
    g_autoptr(GString) written = g_string_new(NULL);
    letter_make_presentable(arena, shown);
    line_append(written, shown);
    line = bytes_of(written->str, written->len);
    g_assert(id_equal(line_id(line), id_of(letter->id)));
    CHECK_OK(line_parse(arena, line, &again, &err));
    check_same_message(again, letter);
}

/* In two frames, as when files are joined. */
static Bytes compress(Arena *arena, Bytes content)
{
    static ZSTD_CCtx *zstd;
    size_t half = content.len / 2;
    size_t room = 2 * ZSTD_compressBound(content.len);
    uint8_t *out = arena_alloc(arena, room, 1);
    zstd = zstd ? zstd : ZSTD_createCCtx();
    size_t size = ZSTD_compressCCtx(zstd, out, room, content.data, half, 1);
    size += ZSTD_compressCCtx(zstd, out + size, room - size, content.data + half,
                              content.len - half, 1);
    return bytes_of(out, size);
}

/* A plain file has the same lines once it is compressed. */
static void check_lines(Arena *arena, Bytes content)
{
    bool is_plain = !bytes_has_prefix(content, "\x28\xb5") && !bytes_has_prefix(content, "P*M");
    g_autoptr(LineReader) reader = line_reader_of(content);
    g_autoptr(LineReader) twin = is_plain ? line_reader_of(compress(arena, content)) : NULL;
    Line line = {.number = 1};
    Line same;
    Error err;
    for (size_t count = 0; line.number > 0 && count < LINES_MAX; count++) {
        if (!line_reader_next(reader, &line, &err)) {
            check_error(&err);
            return;
        }
        CHECK_OK(!twin || line_reader_next(twin, &same, &err));
        g_assert(!twin || (same.number == line.number && bytes_equal(same.text, line.text)));
        check_line(arena, line.text);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Arena) arena = arena_new();
    Bytes rest = bytes_of(data, size);
    Bytes kind = input_take_line(&rest);
    if (bytes_is(kind, "manifest"))
        check_manifest(arena, rest);
    else if (bytes_is(kind, "xml"))
        check_xml(arena, rest);
    else if (rest.len > 0)
        check_lines(arena, rest);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    Bytes input = bytes_of(data, size);
    bool is_manifest = bytes_has_prefix(input, "manifest\n");
    return input_mutate(is_manifest ? &archive_manifest__descriptor : &letter__descriptor, false,
                        input, room, seed);
}
