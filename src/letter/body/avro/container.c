/* letter/body/avro/container.c: a header, and blocks that each end with the header's marker. */
#include "letter/body/avro/container.h"

#include "letter/body/avro/binary.h"
#include "letter/body/avro/read.h"
#include "letter/body/compression.h"

#include <zlib.h>

#define MAGIC "Obj\x01"

enum {
    MARKER_BYTES = 16,
    CHECKSUM_BYTES = 4
};

typedef struct {
    const char *name;
    const char *compression; /* NULL for none. */
    bool has_checksum;
} Codec;

static const Codec codecs[] = {
    {"null", NULL, false},
    {"deflate", "deflate-raw", false},
    {"snappy", "snappy-raw", true},
    {"zstandard", "zstd", false},
};

typedef struct {
    Bytes schema;
    const Codec *codec;
    Bytes marker;
    Bytes blocks; /* The rest of the file. */
} Header;

typedef struct {
    Bytes whole;
    uint64_t count;
    Bytes data;
} Block;

bool avro_is_container(Bytes bytes)
{
    return bytes_has_prefix(bytes, MAGIC);
}

static bool take_metadata(Bytes *rest, Bytes *schema, Bytes *codec)
{
    uint64_t count = 0;
    while (avro_take_count(rest, &count)) {
        if (count == 0)
            return true;
        for (; count > 0; count--) {
            Bytes key = {0};
            Bytes value = {0};
            if (!avro_take_bytes(rest, &key) || !avro_take_bytes(rest, &value))
                return false;
            if (bytes_is(key, "avro.schema"))
                *schema = value;
            else if (bytes_is(key, "avro.codec"))
                *codec = value;
        }
    }
    return false;
}

static bool read_header(Bytes file, Header *header, Error *err)
{
    Bytes codec = BYTES("null");
    *header = (Header){.blocks = bytes_slice(file, sizeof MAGIC - 1, file.len)};
    if (!take_metadata(&header->blocks, &header->schema, &codec) ||
        !avro_take_fixed(&header->blocks, MARKER_BYTES, &header->marker))
        return error_set(err, ERROR_INVALID, "the file's header is cut off");
    for (size_t i = 0; i < G_N_ELEMENTS(codecs); i++)
        if (bytes_is(codec, codecs[i].name))
            header->codec = &codecs[i];
    return header->codec || error_set(err, ERROR_INVALID,
                                      "the file's codec is not null, deflate, snappy or zstandard");
}

static bool take_block(Bytes *rest, const Header *header, Block *block)
{
    Bytes start = *rest;
    int64_t count = 0;
    Bytes marker = {0};
    if (!avro_take_long(rest, &count) || count < 0 || !avro_take_bytes(rest, &block->data) ||
        !avro_take_fixed(rest, MARKER_BYTES, &marker))
        return false;
    block->whole = avro_taken(start, *rest);
    block->count = (uint64_t)count;
    return bytes_equal(marker, header->marker);
}

/* Checks each block's frame on the way. */
static bool has_one_record(const Header *header, bool *out, Error *err)
{
    uint64_t records = 0;
    Block block = {0};
    for (Bytes rest = header->blocks; rest.len > 0; records += MIN(block.count, 2))
        if (!take_block(&rest, header, &block))
            return error_set(err, ERROR_INVALID, "a block of the file is cut off or damaged");
    *out = records == 1;
    return true;
}

static uint32_t checksum_of(Bytes plain)
{
    return GUINT32_SWAP_LE_BE((uint32_t)crc32_z(0, plain.data, plain.len));
}

/* Takes its size from `room`, which all the blocks share. */
static bool decompress(const Codec *codec, Bytes data, BodyWriter *out, size_t *room, Bytes *plain)
{
    const Compression *compression = compression_named(bytes_of_string(codec->compression));
    size_t end = data.len - (codec->has_checksum ? MIN(data.len, CHECKSUM_BYTES) : 0);
    g_autoptr(GBytes) undone = NULL;
    if (!compression_undo(&compression, bytes_slice(data, 0, end), *room, &undone, out->err))
        return out->err->code == ERROR_TOO_LARGE &&
               error_set(out->err, ERROR_TOO_LARGE,
                         "its blocks hold more than the limit of %zu MiB", out->bytes_max >> 20);
    /* A tree points into it. */
    *plain =
        bytes_copy(out->arena, bytes_of(g_bytes_get_data(undone, NULL), g_bytes_get_size(undone)));
    *room -= plain->len;
    return !codec->has_checksum ||
           avro_little_endian(bytes_slice(data, end, data.len)) == checksum_of(*plain) ||
           error_set(out->err, ERROR_INVALID, "a block of the file fails its checksum");
}

/* Each record's source has the whole of its block as its `name`. */
static bool read_blocks(const Header *header, const AvroType *type, BodyWriter *out)
{
    AvroReader reader = {.out = out};
    size_t room = out->bytes_max;
    Block block = {0};
    for (Bytes rest = header->blocks; take_block(&rest, header, &block);) {
        reader.rest = block.data;
        if (header->codec->compression &&
            !decompress(header->codec, block.data, out, &room, &reader.rest))
            return false;
        if (!avro_read_items(&reader, type, block.count, block.whole) || !avro_read_end(&reader))
            return false;
    }
    return true;
}

bool avro_read_container(Bytes file, BodyWriter *out)
{
    Header header;
    bool is_one = false;
    const AvroType *type = NULL;
    if (!read_header(file, &header, out->err) || !has_one_record(&header, &is_one, out->err))
        return false;
    if (!avro_compile(out->arena, &(AvroFile){"", header.schema}, 1, &type, out->err))
        return error_wrap(out->err, "the file's own schema");
    if (is_one)
        return read_blocks(&header, type, out);
    if (!body_open_array(out) || !read_blocks(&header, type, out) || !body_close_array(out))
        return false;
    AvroType records = {.kind = AVRO_ARRAY, .items = type};
    body_note_source(out, (BodySource){.type = arena_copy(out->arena, &records, sizeof records)});
    return true;
}

/* Turns the `count` records that were written from `start` on into a block. */
static void close_block(GString *out, const Header *header, size_t start, size_t count)
{
    g_autoptr(Arena) arena = arena_new();
    const Codec *codec = header->codec;
    Bytes plain = bytes_copy(arena, bytes_of(out->str + start, out->len - start));
    Bytes data = plain;
    if (codec->compression)
        data =
            compression_redo(arena, compression_named(bytes_of_string(codec->compression)), plain);
    size_t checksum_size = codec->has_checksum ? CHECKSUM_BYTES : 0;
    g_string_truncate(out, start);
    avro_append_long(out, (int64_t)count);
    avro_append_long(out, (int64_t)(data.len + checksum_size));
    avro_append_fixed(out, data);
    avro_append_little_endian(out, checksum_of(plain), checksum_size);
    avro_append_fixed(out, header->marker);
}

/* How many records from `first` on are all those of one block, untouched. */
static size_t count_intact_block(const BodyNode *records, size_t first)
{
    Bytes block = records->members[first]->source.name;
    int64_t count = 0;
    size_t end = first;
    for (; end < records->count; end++) {
        const BodyNode *record = records->members[end];
        if (record->is_new || record->is_moved || record->is_changed ||
            record->source.name.data != block.data)
            break;
    }
    return end > first && avro_take_long(&block, &count) && (size_t)count == end - first
               ? end - first
               : 0;
}

static bool write_records(AvroWriter *writer, const Header *header, const AvroType *type,
                          const BodyNode *records)
{
    GString *out = writer->out;
    for (size_t next = 0; next < records->count;) {
        size_t first = next;
        size_t start = out->len;
        const Bytes *block = &records->members[first]->source.name;
        next += count_intact_block(records, first);
        if (next > first) {
            avro_append_fixed(out, *block);
            continue;
        }
        /* New records join the block before them. */
        for (; next < records->count; next++) {
            const BodyNode *record = records->members[next];
            if (!record->is_new && !record->is_moved && record->source.name.data != block->data)
                break;
            if (!avro_write_item(writer, type, records, next))
                return false;
        }
        close_block(out, header, start, next - first);
    }
    return true;
}

bool avro_write_container(AvroWriter *writer, Bytes file, const BodyNode *root)
{
    Header header;
    bool is_one = false;
    if (!read_header(file, &header, writer->err) || !has_one_record(&header, &is_one, writer->err))
        return false;
    avro_append_fixed(writer->out, avro_taken(file, header.blocks));
    /* The schema that was compiled when the tree was read. */
    const AvroType *type = (root->replaced ? root->replaced : root)->source.type;
    if (!is_one && !body_node_is_array(root))
        return error_set(writer->err, ERROR_INVALID, "the body must be an array of records");
    if (!is_one)
        return write_records(writer, &header, type->items, root);
    size_t start = writer->out->len;
    if (!avro_write(writer, type, root))
        return false;
    close_block(writer->out, &header, start, 1);
    return true;
}
