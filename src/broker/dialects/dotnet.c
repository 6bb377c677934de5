/* broker/dialects/dotnet.c: a header gets its type back, since .NET's casts are strict. */
#include "broker/dialects/dotnet.h"

#include "json/encode.h"

#include <string.h>

/* EasyNetQ's JsonHeaderType. RabbitMQ's client hands over every text as bytes, which is 14. */
static const struct {
    const char *number;
    Header__ValueCase type;
    bool is_base64;
} types[] = {
    {"3", HEADER__VALUE_UINT8, false},        {"4", HEADER__VALUE_INT8, false},
    {"5", HEADER__VALUE_INT16, false},        {"6", HEADER__VALUE_INT32, false},
    {"7", HEADER__VALUE_UINT32, false},       {"9", HEADER__VALUE_FLOAT_BITS, false},
    {"10", HEADER__VALUE_DOUBLE_BITS, false}, {"12", HEADER__VALUE_TIMESTAMP, false},
    {"14", HEADER__VALUE_TEXT, true},         {"17", HEADER__VALUE_BYTES, true},
};

static bool find(JsonValue object, const char *name, JsonValue *value)
{
    JsonMember member;
    if (*object.data != '{' || json_step_find(object, bytes_of_string(name), &member) == 0)
        return false;
    *value = member.value;
    return true;
}

TypedJson dotnet_unwrap(JsonValue json)
{
    JsonValue number;
    JsonValue value;
    if ((find(json, "Type", &number) && find(json, "Value", &value)) ||
        (find(json, "type", &number) && find(json, "value", &value))) {
        for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
            if (bytes_is(number, types[i].number))
                return (TypedJson){value, types[i].type, types[i].is_base64};
        return (TypedJson){.json = g_ascii_isdigit(*number.data) ? value : json};
    }
    if (find(json, "$value", &value))
        return (TypedJson){value, HEADER__VALUE_TEXT, true};
    if (find(json, "UnixTime", &value))
        return (TypedJson){value, HEADER__VALUE_TIMESTAMP, false};
    return (TypedJson){.json = find(json, "$values", &value) ? value : json};
}

static void set_real(Header *header, Header__ValueCase type, double real)
{
    header->value_case = type;
    if (type == HEADER__VALUE_DOUBLE_BITS)
        memcpy(&header->double_bits, &real, sizeof real);
    else
        memcpy(&header->float_bits, &(float){(float)real}, sizeof(float));
}

/* `header` holds an int64. */
static void narrow(Header *header, Header__ValueCase type)
{
    static const struct {
        Header__ValueCase type;
        int64_t least;
        int64_t most;
    } ranges[] = {
        {HEADER__VALUE_INT8, INT8_MIN, INT8_MAX},    {HEADER__VALUE_UINT8, 0, UINT8_MAX},
        {HEADER__VALUE_INT16, INT16_MIN, INT16_MAX}, {HEADER__VALUE_INT32, INT32_MIN, INT32_MAX},
        {HEADER__VALUE_UINT32, 0, UINT32_MAX},       {HEADER__VALUE_TIMESTAMP, 0, INT64_MAX},
    };
    int64_t number = header->int64;
    for (size_t i = 0; i < G_N_ELEMENTS(ranges); i++) {
        if (ranges[i].type != type || number < ranges[i].least || number > ranges[i].most)
            continue;
        header->value_case = type;
        if (type != HEADER__VALUE_TIMESTAMP)
            header->uint32 = (uint32_t)number;
    }
}

Header *dotnet_header(Arena *arena, Bytes name, TypedJson value)
{
    Header *header = header_new_json(arena, name, value.json);
    bool is_number = *value.json.data == '-' || g_ascii_isdigit(*value.json.data);
    Bytes decoded;
    if (value.is_base64 && *value.json.data == '"' &&
        base64_decode(arena, header->text, &decoded)) {
        header->value_case = value.type;
        header->bytes = decoded;
    } else if (is_number && (value.type == HEADER__VALUE_FLOAT_BITS ||
                             value.type == HEADER__VALUE_DOUBLE_BITS)) {
        set_real(header, value.type, g_ascii_strtod(bytes_to_text(arena, value.json), NULL));
    } else if (header->value_case == HEADER__VALUE_INT64) {
        narrow(header, value.type);
    }
    return header;
}
