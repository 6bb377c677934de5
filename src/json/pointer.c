/* json/pointer.c: reading a pointer, and following it to a range of bytes. */
#include "json/pointer.h"

bool json_pointer_parse(Arena *arena, Bytes text, JsonPointer *out, Error *err)
{
    if (text.len > 0 && text.data[0] != '/')
        return error_set(err, ERROR_INVALID, "a JSON pointer starts with /, as in /order/id");
    JsonPointer pointer = {0};
    uint8_t *unescaped = arena_alloc(arena, text.len, 1);
    for (size_t i = 0; i < text.len; i++) {
        uint8_t byte = text.data[i];
        if (byte == '/') {
            if (pointer.count == JSON_DEPTH_MAX)
                return error_set(err, ERROR_TOO_LARGE,
                                 "a JSON pointer is deeper than the limit of %d levels",
                                 JSON_DEPTH_MAX);
            ARENA_APPEND(arena, pointer.steps, pointer.count, bytes_of(unescaped, 0));
            continue;
        }
        if (byte == '~') {
            if (++i == text.len || (text.data[i] != '0' && text.data[i] != '1'))
                return error_set(err, ERROR_INVALID,
                                 "in a JSON pointer, write ~ as ~0 and a name's / as ~1");
            byte = text.data[i] == '0' ? '~' : '/';
        }
        *unescaped++ = byte;
        pointer.steps[pointer.count - 1].len++;
    }
    *out = pointer;
    return true;
}

bool json_step_index(Bytes step, size_t *index)
{
    enum {
        DIGITS_MAX = 18
    };
    if (step.len == 0 || step.len > DIGITS_MAX || (step.len > 1 && step.data[0] == '0'))
        return false;
    *index = 0;
    for (size_t i = 0; i < step.len; i++) {
        if (!g_ascii_isdigit(step.data[i]))
            return false;
        *index = *index * 10 + (size_t)(step.data[i] - '0');
    }
    return true;
}

size_t json_step_find(JsonValue container, Bytes step, JsonMember *found)
{
    JsonMember member = {0};
    size_t count = 0;
    size_t index = 0;
    if (container.data[0] == '[' && json_step_index(step, &index)) {
        for (size_t i = 0; i <= index; i++)
            if (!json_next_member(container, &member))
                return 0;
        *found = member;
        return 1;
    }
    while (container.data[0] == '{' && json_next_member(container, &member)) {
        if (json_string_is(member.name, step)) {
            *found = member;
            count++;
        }
    }
    return count;
}

bool json_pointer_find(JsonPointer pointer, JsonValue root, JsonValue *found)
{
    JsonMember member = {.value = root};
    for (size_t i = 0; i < pointer.count; i++)
        if (json_step_find(member.value, pointer.steps[i], &member) == 0)
            return false;
    *found = member.value;
    return true;
}

static bool take_byte(JsonScanner *scanner, int byte)
{
    bool is_next = json_peek(scanner) == byte;
    scanner->at += is_next;
    return is_next;
}

/* Checks the value that the first `depth` steps have led to. */
static bool scan_along(JsonScanner *scanner, JsonPointer pointer, int depth, JsonValue *found)
{
    JsonValue other;
    *found = BYTES("");
    if ((size_t)depth == pointer.count)
        return json_take_value(scanner, depth, found);
    bool is_object = take_byte(scanner, '{');
    if (!is_object && !take_byte(scanner, '['))
        return json_take_value(scanner, depth, &other);
    if (take_byte(scanner, is_object ? '}' : ']'))
        return true;
    size_t index = 0;
    size_t wanted = 0;
    bool is_index = json_step_index(pointer.steps[depth], &wanted);
    do {
        JsonValue name;
        if (is_object && !(json_take_string(scanner, &name) && take_byte(scanner, ':')))
            return false;
        bool is_step =
            is_object ? json_string_is(name, pointer.steps[depth]) : is_index && index++ == wanted;
        if (is_step ? !scan_along(scanner, pointer, depth + 1, found)
                    : !json_take_value(scanner, depth + 1, &other))
            return false;
    } while (take_byte(scanner, ','));
    return take_byte(scanner, is_object ? '}' : ']');
}

bool json_pointer_scan(JsonPointer pointer, Bytes text, JsonValue *found)
{
    JsonScanner scanner = json_scanner_of(json_without_bom(text));
    JsonValue value;
    if (!scan_along(&scanner, pointer, 0, &value) || json_peek(&scanner) != -1)
        return false;
    *found = value;
    return true;
}
