/* letter/body/formats/reader.c: the steps that every binary format without a schema takes. */
#include "letter/body/formats/reader.h"

enum {
    /* Each key that is inside another is escaped once more, which doubles its size. */
    KEY_DEPTH_MAX = 4
};

bool reader_read_body(const BodyInput *input, BodyWriter *out, ReadValue *read)
{
    ValueReader reader = {{.rest = input->bytes}, .out = out};
    return read(&reader, BYTES("")) &&
           (reader.in.rest.len == 0 || reader_refuse(&reader, "more bytes after its value"));
}

bool reader_refuse(const ValueReader *reader, const char *what)
{
    return reader->in.failed ? error_set(reader->out->err, ERROR_INVALID, "it is cut short")
                             : error_set(reader->out->err, ERROR_INVALID, "it has %s", what);
}

/* The value is written after the JSON so far, where the limits count it, and then taken back. */
bool reader_put_value_as_name(ValueReader *reader, ReadValue *read)
{
    BodyWriter *out = reader->out;
    if (reader->key_depth == KEY_DEPTH_MAX)
        return error_set(out->err, ERROR_INVALID,
                         "it has keys inside keys, past the limit of %d levels", KEY_DEPTH_MAX);
    size_t start = out->json->len;
    BodyWriter aside = *out;
    aside.builds_tree = aside.needs_comma = false;
    ValueReader key = {reader->in, &aside, reader->key_depth + 1};
    if (!read(&key, BYTES("")))
        return false;
    reader->in = key.in;
    g_autoptr(Arena) arena = arena_new();
    JsonValue json = bytes_copy(arena, bytes_of(out->json->str + start, out->json->len - start));
    g_string_truncate(out->json, start);
    return body_put_name(out, json_text(arena, json));
}

bool reader_note_source(const ValueReader *reader, WireReader start, Bytes name)
{
    if (reader->out->builds_tree)
        body_note_source(reader->out,
                         (BodySource){.bytes = wire_read_since(&reader->in, start), .name = name});
    return true;
}
