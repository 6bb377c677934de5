/* letter/body/avro/read.c: one pass over the bytes. The writer limits depth and size. */
#include "letter/body/avro/read.h"

#include "letter/body/avro/binary.h"

static bool read_value(AvroReader *reader, const AvroType *type, Bytes before);

static bool misfit(const AvroReader *reader, const char *problem)
{
    if (!reader->field)
        return error_set(reader->out->err, ERROR_INVALID, "it does not fit its schema: %s",
                         problem);
    return error_set(reader->out->err, ERROR_INVALID,
                     "it does not fit its schema at the field %.100s: %s",
                     (const char *)reader->field->name.data, problem);
}

static bool take_integer(AvroReader *reader, const AvroType *type, int64_t *value)
{
    if (!avro_take_long(&reader->rest, value))
        return misfit(reader, "a number is cut off or too long");
    return type->stored_as == AVRO_LONG || *value == (int32_t)*value ||
           misfit(reader, "a number is too large for an int");
}

static bool take_fixed(AvroReader *reader, size_t size, Bytes *bytes)
{
    return avro_take_fixed(&reader->rest, size, bytes) || misfit(reader, "it ends too early");
}

/* Of a string, a bytes or a fixed. */
static bool take_bytes(AvroReader *reader, const AvroType *type, Bytes *bytes)
{
    if (type->stored_as == AVRO_FIXED)
        return take_fixed(reader, type->size, bytes);
    return avro_take_bytes(&reader->rest, bytes) || misfit(reader, "a length goes past its end");
}

/* NULL when the next number is the index of no symbol or branch. */
static const AvroMember *take_member(AvroReader *reader, const AvroType *type)
{
    int64_t index = 0;
    if (!take_integer(reader, type, &index))
        return NULL;
    if ((uint64_t)index < type->count)
        return &type->members[index];
    misfit(reader, type->kind == AVRO_ENUM ? "the enum has no such symbol"
                                           : "the union has no such branch");
    return NULL;
}

static bool read_null(AvroReader *reader, G_GNUC_UNUSED const AvroType *type)
{
    return body_put_json(reader->out, BYTES("null"));
}

static bool read_boolean(AvroReader *reader, G_GNUC_UNUSED const AvroType *type)
{
    Bytes byte = {0};
    return take_fixed(reader, 1, &byte) &&
           (avro_little_endian(byte) <= 1 || misfit(reader, "a boolean is neither 0 nor 1")) &&
           body_put_bool(reader->out, avro_little_endian(byte));
}

static bool read_integer(AvroReader *reader, const AvroType *type)
{
    int64_t value = 0;
    return take_integer(reader, type, &value) && body_put_int(reader->out, value);
}

static bool read_real(AvroReader *reader, const AvroType *type)
{
    bool is_float = type->kind == AVRO_FLOAT;
    Bytes bytes = {0};
    if (!take_fixed(reader, is_float ? sizeof(float) : sizeof(double), &bytes))
        return false;
    uint64_t bits = avro_little_endian(bytes);
    if (is_float)
        return body_put_float(reader->out, (AvroFloat){.bits = (uint32_t)bits}.value);
    return body_put_double(reader->out, (AvroDouble){.bits = bits}.value);
}

static bool read_binary(AvroReader *reader, const AvroType *type)
{
    Bytes bytes = {0};
    return take_bytes(reader, type, &bytes) && body_put_binary(reader->out, bytes);
}

static bool read_string(AvroReader *reader, const AvroType *type)
{
    Bytes text = {0};
    return take_bytes(reader, type, &text) && body_put_text(reader->out, text);
}

static bool read_decimal(AvroReader *reader, const AvroType *type)
{
    Bytes unscaled = {0};
    return take_bytes(reader, type, &unscaled) &&
           body_put_decimal(reader->out, unscaled, type->scale);
}

static bool read_big_decimal(AvroReader *reader, const AvroType *type)
{
    Bytes rest = {0};
    Bytes unscaled = {0};
    int64_t scale = 0;
    if (!take_bytes(reader, type, &rest))
        return false;
    if (!avro_take_bytes(&rest, &unscaled) || !avro_take_long(&rest, &scale) || rest.len > 0 ||
        scale != (int32_t)scale)
        return misfit(reader, "a big-decimal is not a number and its scale");
    return body_put_decimal(reader->out, unscaled, (int32_t)scale);
}

static bool read_uuid(AvroReader *reader, const AvroType *type)
{
    if (type->stored_as == AVRO_STRING)
        return read_string(reader, type);
    Bytes bytes = {0};
    if (!take_bytes(reader, type, &bytes))
        return false;
    char text[] = "00000000-0000-0000-0000-000000000000";
    char *at = text;
    for (size_t i = 0; i < bytes.len; i++) {
        at += *at == '-';
        *at++ = "0123456789abcdef"[bytes.data[i] >> 4];
        *at++ = "0123456789abcdef"[bytes.data[i] & 0xf];
    }
    return body_put_text(reader->out, bytes_of_string(text));
}

static BodyTime time_of(int64_t units, int64_t unit_ns)
{
    if (unit_ns >= SECOND_NS)
        return (BodyTime){units * (unit_ns / SECOND_NS), 0};
    int64_t per_second = SECOND_NS / unit_ns;
    int64_t part = units % per_second;
    return (BodyTime){units / per_second - (part < 0),
                      (uint32_t)((part < 0 ? part + per_second : part) * unit_ns)};
}

static bool read_time(AvroReader *reader, const AvroType *type)
{
    int64_t units = 0;
    if (!take_integer(reader, type, &units))
        return false;
    BodyTime time = time_of(units, type->unit_ns);
    return time_fits_form(time, type->time_form) ? body_put_time(reader->out, time, type->time_form)
                                                 : body_put_int(reader->out, units);
}

static bool read_duration(AvroReader *reader, G_GNUC_UNUSED const AvroType *type)
{
    if (!body_open_object(reader->out))
        return false;
    for (size_t i = 0; i < AVRO_DURATION_PARTS; i++) {
        Bytes part = {0};
        if (!take_fixed(reader, sizeof(uint32_t), &part) ||
            !body_put_name(reader->out, bytes_of_string(avro_duration_names[i])) ||
            !body_put_uint(reader->out, avro_little_endian(part)))
            return false;
    }
    return body_close_object(reader->out);
}

static bool read_enum(AvroReader *reader, const AvroType *type)
{
    const AvroMember *symbol = take_member(reader, type);
    return symbol && body_put_text(reader->out, symbol->name);
}

static bool read_union(AvroReader *reader, const AvroType *type)
{
    const AvroMember *branch = take_member(reader, type);
    return branch && read_value(reader, branch->type, BYTES(""));
}

static bool read_record(AvroReader *reader, const AvroType *type)
{
    const AvroMember *outer = reader->field;
    if (!body_open_object(reader->out))
        return false;
    for (size_t i = 0; i < type->count; i++) {
        const AvroMember *field = reader->field = &type->members[i];
        if (!body_put_name(reader->out, field->name) || !read_value(reader, field->type, BYTES("")))
            return false;
    }
    reader->field = outer;
    return body_close_object(reader->out);
}

static bool read_entries(AvroReader *reader, const AvroType *map, uint64_t count)
{
    for (; count > 0; count--) {
        Bytes start = reader->rest;
        Bytes key = {0};
        if (!take_bytes(reader, map, &key) || !body_put_name(reader->out, key) ||
            !read_value(reader, map->items, avro_taken(start, reader->rest)))
            return false;
    }
    return true;
}

static bool read_blocks(AvroReader *reader, const AvroType *type)
{
    uint64_t count = 0;
    do {
        if (!avro_take_count(&reader->rest, &count))
            return misfit(reader, "a block of items goes past its end");
        if (type->kind == AVRO_MAP ? !read_entries(reader, type, count)
                                   : !avro_read_items(reader, type->items, count, BYTES("")))
            return false;
    } while (count > 0);
    return true;
}

static bool read_array(AvroReader *reader, const AvroType *type)
{
    return body_open_array(reader->out) && read_blocks(reader, type) &&
           body_close_array(reader->out);
}

static bool read_map(AvroReader *reader, const AvroType *type)
{
    return body_open_object(reader->out) && read_blocks(reader, type) &&
           body_close_object(reader->out);
}

static bool (*const readers[])(AvroReader *, const AvroType *) = {
    [AVRO_NULL] = read_null,
    [AVRO_BOOLEAN] = read_boolean,
    [AVRO_INT] = read_integer,
    [AVRO_LONG] = read_integer,
    [AVRO_FLOAT] = read_real,
    [AVRO_DOUBLE] = read_real,
    [AVRO_BYTES] = read_binary,
    [AVRO_STRING] = read_string,
    [AVRO_RECORD] = read_record,
    [AVRO_ENUM] = read_enum,
    [AVRO_FIXED] = read_binary,
    [AVRO_ARRAY] = read_array,
    [AVRO_MAP] = read_map,
    [AVRO_UNION] = read_union,
    [AVRO_DECIMAL] = read_decimal,
    [AVRO_UUID] = read_uuid,
    [AVRO_TIME] = read_time,
    [AVRO_DURATION] = read_duration,
    [AVRO_BIG_DECIMAL] = read_big_decimal,
};

static bool read_value(AvroReader *reader, const AvroType *type, Bytes before)
{
    Bytes start = reader->rest;
    if (!readers[type->kind](reader, type))
        return false;
    body_note_source(reader->out, (BodySource){avro_taken(start, reader->rest), before, type});
    return true;
}

bool avro_read_items(AvroReader *reader, const AvroType *type, uint64_t count, Bytes before)
{
    for (; count > 0; count--) {
        size_t left = reader->rest.len;
        if (!read_value(reader, type, before))
            return false;
        if (reader->rest.len == left && ++reader->empty_items > AVRO_EMPTY_ITEMS_MAX)
            return error_set(reader->out->err, ERROR_TOO_LARGE,
                             "it has more than the limit of %d items that take no bytes",
                             AVRO_EMPTY_ITEMS_MAX);
    }
    return true;
}

bool avro_read_end(AvroReader *reader)
{
    return reader->rest.len == 0 || misfit(reader, "bytes are left after the last value");
}
