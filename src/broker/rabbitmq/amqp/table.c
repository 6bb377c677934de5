/* broker/rabbitmq/amqp/table.c: one pair of conversions for each kind of field. */
#include "broker/rabbitmq/amqp/table.h"

#include "broker/rabbitmq/settings.h"

#include <math.h>

/* What `amqp_encode_table` writes before the value of a single, nameless entry. */
#define ENTRY_PREFIX_BYTES 5

typedef struct {
    Arena *arena;
    Message *message;
    size_t wire_size;
    uint8_t *scratch; /* Set once something was too deep. */
} TableDecoder;

static void decode_scalar(Arena *arena, const amqp_field_value_t *field, Header *header)
{
#define KEEP(kind, header_case, member, content)                                                   \
    case AMQP_FIELD_KIND_##kind:                                                                   \
        header->value_case = HEADER__VALUE_##header_case;                                          \
        header->member = (content);                                                                \
        break

    switch (field->kind) {
        KEEP(BOOLEAN, BOOLEAN, boolean, field->value.boolean);
        KEEP(I8, INT8, int8, field->value.i8);
        KEEP(U8, UINT8, uint8, field->value.u8);
        KEEP(I16, INT16, int16, field->value.i16);
        KEEP(U16, UINT16, uint16, field->value.u16);
        KEEP(I32, INT32, int32, field->value.i32);
        KEEP(U32, UINT32, uint32, field->value.u32);
        KEEP(I64, INT64, int64, field->value.i64);
        KEEP(U64, UINT64, uint64, field->value.u64);
        KEEP(F32, FLOAT_BITS, float_bits, field->value.u32);
        KEEP(F64, DOUBLE_BITS, double_bits, field->value.u64);
        KEEP(TIMESTAMP, TIMESTAMP, timestamp, field->value.u64);
        KEEP(UTF8, TEXT, text, bytes_copy(arena, from_amqp(field->value.bytes)));
        KEEP(BYTES, BYTES, bytes, bytes_copy(arena, from_amqp(field->value.bytes)));
    case AMQP_FIELD_KIND_DECIMAL:
        header->value_case = HEADER__VALUE_DECIMAL;
        header->decimal = PROTO_NEW(arena, decimal);
        header->decimal->scale = field->value.decimal.decimals;
        header->decimal->digits = field->value.decimal.value;
        break;
    default:
        break;
    }
#undef KEEP
}

static void decode_as_bytes(TableDecoder *decoder, const amqp_field_value_t *field, Header *header)
{
    size_t room = decoder->wire_size + ENTRY_PREFIX_BYTES;
    size_t size = 0;
    if (!decoder->scratch)
        decoder->scratch = g_malloc(room);
    amqp_table_t wrapper = {1, &(amqp_table_entry_t){.value = *field}};
    int status = amqp_encode_table((amqp_bytes_t){room, decoder->scratch}, &wrapper, &size);
    g_assert(status == AMQP_STATUS_OK);
    header->value_case = HEADER__VALUE_BYTES;
    header->bytes = bytes_copy(
        decoder->arena, bytes_slice(bytes_of(decoder->scratch, size), ENTRY_PREFIX_BYTES, size));
}

static void decode_field(TableDecoder *decoder, amqp_bytes_t name, const amqp_field_value_t *field,
                         uint32_t depth)
{
    Arena *arena = decoder->arena;
    Header *header = header_new(arena, bytes_copy(arena, from_amqp(name)));
    header->depth = depth;
    ARENA_APPEND(arena, decoder->message->headers, decoder->message->n_headers, header);

    bool is_table = field->kind == AMQP_FIELD_KIND_TABLE;
    if (!is_table && field->kind != AMQP_FIELD_KIND_ARRAY) {
        decode_scalar(arena, field, header);
        return;
    }
    int count = is_table ? field->value.table.num_entries : field->value.array.num_entries;
    if (count > 0 && depth == HEADER_DEPTH_MAX) {
        decode_as_bytes(decoder, field, header);
        return;
    }
    header->value_case = HEADER__VALUE_CONTAINER;
    header->container = is_table ? CONTAINER__CONTAINER_TABLE : CONTAINER__CONTAINER_ARRAY;
    for (int i = 0; i < count; i++) {
        if (is_table)
            decode_field(decoder, field->value.table.entries[i].key,
                         &field->value.table.entries[i].value, depth + 1);
        else
            decode_field(decoder, amqp_empty_bytes, &field->value.array.entries[i], depth + 1);
    }
}

bool table_decode(Arena *arena, amqp_table_t table, size_t wire_size, Message *message)
{
    TableDecoder decoder = {arena, message, wire_size, NULL};
    for (int i = 0; i < table.num_entries; i++)
        decode_field(&decoder, table.entries[i].key, &table.entries[i].value, 0);
    bool exact = !decoder.scratch;
    g_free(decoder.scratch);
    return exact;
}

static amqp_field_value_t encode_scalar(Arena *arena, const Header *header)
{
#define FIELD(field_kind, member, ...)                                                             \
    ((amqp_field_value_t){.kind = AMQP_FIELD_KIND_##field_kind, .value.member = __VA_ARGS__})

    switch (header->value_case) {
    case HEADER__VALUE_BOOLEAN:
        return FIELD(BOOLEAN, boolean, header->boolean);
    case HEADER__VALUE_INT8:
        return FIELD(I8, i8, (int8_t)header->int8);
    case HEADER__VALUE_UINT8:
        return FIELD(U8, u8, (uint8_t)header->uint8);
    case HEADER__VALUE_INT16:
        return FIELD(I16, i16, (int16_t)header->int16);
    case HEADER__VALUE_UINT16:
        return FIELD(U16, u16, (uint16_t)header->uint16);
    case HEADER__VALUE_INT32:
        return FIELD(I32, i32, header->int32);
    case HEADER__VALUE_UINT32:
        return FIELD(U32, u32, header->uint32);
    case HEADER__VALUE_INT64:
        return FIELD(I64, i64, header->int64);
    case HEADER__VALUE_UINT64:
        return FIELD(U64, u64, header->uint64);
    case HEADER__VALUE_FLOAT_BITS:
        return FIELD(F32, u32, header->float_bits);
    case HEADER__VALUE_DOUBLE_BITS:
        return FIELD(F64, u64, header->double_bits);
    case HEADER__VALUE_TIMESTAMP:
        return FIELD(TIMESTAMP, u64, header->timestamp);
    case HEADER__VALUE_DECIMAL:
        return FIELD(DECIMAL, decimal, {(uint8_t)header->decimal->scale, header->decimal->digits});
    case HEADER__VALUE_BYTES:
        return FIELD(BYTES, bytes, to_amqp(header->bytes));
    case HEADER__VALUE_TEXT:
    case HEADER__VALUE_CHARACTER:
        return FIELD(UTF8, bytes, to_amqp(header_to_text(arena, header)));
    default:
        return FIELD(VOID, u64, 0);
    }
#undef FIELD
}

/* Of the headers from `first` up to `end`, those that are not inside another. */
static int count_siblings(const Message *message, size_t first, size_t end)
{
    int count = 0;
    for (size_t i = first; i < end; i = header_skip(message, i))
        count++;
    return count;
}

static bool encode_entries(Arena *arena, const Message *message, size_t first, size_t end,
                           amqp_table_t *out, Error *err);

static bool encode_field(Arena *arena, const Message *message, size_t index,
                         amqp_field_value_t *out, Error *err)
{
    const Header *header = message->headers[index];
    if (header->value_case != HEADER__VALUE_CONTAINER) {
        *out = encode_scalar(arena, header);
        bool finite = out->kind == AMQP_FIELD_KIND_F32   ? isfinite(out->value.f32)
                      : out->kind == AMQP_FIELD_KIND_F64 ? isfinite(out->value.f64)
                                                         : true;
        return finite ||
               error_set(err, ERROR_INVALID,
                         "headers[%zu] is NaN or infinite, which RabbitMQ refuses", index);
    }
    amqp_table_t members;
    if (!encode_entries(arena, message, index + 1, header_skip(message, index), &members, err))
        return false;
    if (header->container == CONTAINER__CONTAINER_TABLE) {
        *out = (amqp_field_value_t){.kind = AMQP_FIELD_KIND_TABLE, .value.table = members};
        return true;
    }
    amqp_array_t array = {members.num_entries,
                          ARENA_NEW(arena, amqp_field_value_t, (size_t)members.num_entries)};
    for (int i = 0; i < array.num_entries; i++)
        array.entries[i] = members.entries[i].value;
    *out = (amqp_field_value_t){.kind = AMQP_FIELD_KIND_ARRAY, .value.array = array};
    return true;
}

static bool encode_entries(Arena *arena, const Message *message, size_t first, size_t end,
                           amqp_table_t *out, Error *err)
{
    size_t room = (size_t)count_siblings(message, first, end) + 1;
    *out = (amqp_table_t){0, ARENA_NEW(arena, amqp_table_entry_t, room)};
    for (size_t i = first; i < end; i = header_skip(message, i)) {
        amqp_table_entry_t *entry = &out->entries[out->num_entries++];
        entry->key = to_amqp(message->headers[i]->name);
        if (entry->key.len > SHORT_STRING_MAX)
            return error_set(err, ERROR_TOO_LARGE,
                             "the name of headers[%zu] is longer than AMQP's limit of %d bytes", i,
                             SHORT_STRING_MAX);
        if (!encode_field(arena, message, i, &entry->value, err))
            return false;
    }
    return true;
}

bool table_encode(Arena *arena, const Message *message, amqp_table_t *out, Error *err)
{
    return headers_check(message, err) &&
           encode_entries(arena, message, 0, message->n_headers, out, err);
}
