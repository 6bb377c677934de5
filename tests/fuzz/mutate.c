/* fuzz/mutate.c: one change to any message, led by its descriptor. */
#include "fuzz/input.h"
#include "protobuf/field.h"
#include "protobuf/json.h"

#include <string.h>

enum {
    GROWTH_BYTES = 64
};

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

typedef struct {
    Arena *arena;
    unsigned seed;
} Mutator;

static size_t below(Mutator *mutator, size_t count)
{
    return (size_t)rand_r(&mutator->seed) % count;
}

static Bytes mutate_bytes(Mutator *mutator, Bytes old)
{
    uint8_t *data = arena_alloc(mutator->arena, old.len + GROWTH_BYTES, 1);
    if (old.len > 0)
        memcpy(data, old.data, old.len);
    return bytes_of(data, LLVMFuzzerMutate(data, old.len, old.len + GROWTH_BYTES));
}

/* Limits lie around the powers of two. */
static void mutate_number(Mutator *mutator, void *value, size_t size)
{
    uint64_t edge = (UINT64_C(1) << below(mutator, 8 * size)) - below(mutator, 2);
    uint64_t choices[] = {edge, -edge, below(mutator, 4)};
    if (below(mutator, 3) == 0)
        LLVMFuzzerMutate(value, size, size);
    else
        memcpy(value, &choices[below(mutator, G_N_ELEMENTS(choices))], size);
}

static void mutate_message(Mutator *mutator, ProtobufCMessage *message);

static void mutate_value(Mutator *mutator, const ProtobufCFieldDescriptor *field, void *value)
{
    const ProtobufCEnumDescriptor *names = field->descriptor;
    const char **text = value;
    switch (field->type) {
    case PROTOBUF_C_TYPE_MESSAGE:
        if (!*(void **)value)
            *(void **)value = proto_new(mutator->arena, field->descriptor);
        mutate_message(mutator, *(void **)value);
        break;
    case PROTOBUF_C_TYPE_STRING:
        *text = bytes_to_text(mutator->arena,
                              mutate_bytes(mutator, bytes_of_string(*text ? *text : "")));
        break;
    case PROTOBUF_C_TYPE_BYTES:
        *(Bytes *)value = below(mutator, 16) ? mutate_bytes(mutator, *(Bytes *)value) : BYTES("");
        break;
    case PROTOBUF_C_TYPE_ENUM:
        *(int *)value = names->values[below(mutator, names->n_values)].value;
        break;
    case PROTOBUF_C_TYPE_BOOL:
        *(protobuf_c_boolean *)value = !*(protobuf_c_boolean *)value;
        break;
    default:
        mutate_number(mutator, value, proto_field_size(field));
    }
}

/* Removes the item at `index`, or puts a copy of any item before it. */
static void mutate_list(Mutator *mutator, void *message, const ProtobufCFieldDescriptor *field,
                        size_t index)
{
    size_t size = proto_field_size(field);
    size_t *count = G_STRUCT_MEMBER_P(message, field->quantifier_offset);
    char **items = G_STRUCT_MEMBER_P(message, field->offset);
    size_t tail = (*count - index) * size;
    if (below(mutator, 2)) {
        memmove(*items + index * size, *items + (index + 1) * size, tail - size);
        --*count;
        return;
    }
    void *copy = arena_copy(mutator->arena, *items + below(mutator, *count) * size, size);
    proto_field_add(mutator->arena, message, field);
    memmove(*items + (index + 1) * size, *items + index * size, tail);
    memcpy(*items + index * size, copy, size);
}

/* Prefers one that is set. */
static const ProtobufCFieldDescriptor *pick_field(Mutator *mutator, const ProtobufCMessage *message)
{
    const ProtobufCMessageDescriptor *type = message->descriptor;
    for (size_t tries = below(mutator, 4) ? 2 * type->n_fields : 0;; tries--) {
        const ProtobufCFieldDescriptor *field = &type->fields[below(mutator, type->n_fields)];
        if (tries == 0 || proto_field_is_set(message, field))
            return field;
    }
}

static void mutate_message(Mutator *mutator, ProtobufCMessage *message)
{
    if (message->descriptor->n_fields == 0)
        return;
    const ProtobufCFieldDescriptor *field = pick_field(mutator, message);
    bool is_list = field->label == PROTOBUF_C_LABEL_REPEATED;
    size_t size = proto_field_size(field);
    char *values = NULL;
    size_t count = proto_field_values(message, field, &values);
    if (count == 0 || (is_list && below(mutator, 8) == 0))
        mutate_value(mutator, field,
                     memset(proto_field_add(mutator->arena, message, field), 0, size));
    else if (below(mutator, 16) == 0)
        proto_field_clear(message, field);
    else if (is_list && below(mutator, 4) == 0)
        mutate_list(mutator, message, field, below(mutator, count));
    else
        mutate_value(mutator, field, values + below(mutator, count) * size);
}

/* Empty when `json` is no such message. */
static Bytes mutate_json(Mutator *mutator, const ProtobufCMessageDescriptor *type, bool packs,
                         Bytes json)
{
    void *message = NULL;
    Error ignored;
    if (!proto_json_parse(mutator->arena, type, json, &message, &ignored))
        return BYTES("");
    if (type == &letter__descriptor)
        letter_restore_exact_texts(message);
    mutate_message(mutator, message);
    if (packs)
        return proto_pack(mutator->arena, message);
    if (type == &letter__descriptor)
        letter_make_presentable(mutator->arena, message);
    return proto_check(message, &ignored)
               ? proto_json_format(mutator->arena, message, PROTO_JSON_CANONICAL)
               : BYTES("");
}

size_t input_mutate(const ProtobufCMessageDescriptor *type, bool may_pack, Bytes input, size_t room,
                    unsigned seed)
{
    g_autoptr(Arena) arena = arena_new();
    Mutator mutator = {arena, seed};
    Bytes rest = input;
    size_t head = input_take_line(&rest).len + 1;
    Bytes changed = type && below(&mutator, 8)
                        ? mutate_json(&mutator, type, may_pack && below(&mutator, 16) == 0, rest)
                        : BYTES("");
    if (changed.len == 0 || head + changed.len > room)
        return LLVMFuzzerMutate(input.data, input.len, room);
    memcpy(input.data + head, changed.data, changed.len);
    return head + changed.len;
}
