/* replay/plan/stale.c: finds deadlines and counters, and spells their repair. */
#include "replay/plan/stale.h"

#include "json/encode.h"

#include <inttypes.h>
#include <string.h>

enum {
    GROUPS_MAX = 10
};

/* `add` sets a member whether or not it is there, so the patch also fits the plan's letters that
 * lack it. In an array it would insert. */
static const char *operation_to_set(Arena *arena, const Field *field, const char *value)
{
    size_t index = 0;
    bool may_be_element = field->pointer.count > 0 &&
                          json_step_index(field->pointer.steps[field->pointer.count - 1], &index);
    g_autoptr(GString) path = g_string_new(NULL);
    json_append_string(path, bytes_of_string(field->name));
    return arena_printf(arena, "{\"op\":\"%s\",\"path\":%s,\"value\":%s}",
                        may_be_element ? "replace" : "add", path->str, value);
}

static void add_finding(Arena *arena, StaleGroup *group, const char *what, const Field *field,
                        const char *new_value)
{
    group->findings =
        arena_printf(arena, "%s%s%s in %s", group->findings, *group->findings ? ", and " : "", what,
                     field_spelling(arena, field));
    if (field->kind == FIELD_BODY)
        ARENA_APPEND(arena, group->operations.items, group->operations.count,
                     operation_to_set(arena, field, new_value));
    else
        ARENA_APPEND(arena, group->headers.items, group->headers.count, field->name);
}

static StaleGroup examine(Arena *arena, ReplayNotes notes, const Message *message, int64_t send_us)
{
    StaleGroup group = {.findings = "", .count = 1};
    Letter *letter = letter_new(arena);
    letter->message = (Message *)message;
    Bytes value;
    for (size_t i = 0; i < notes.deadlines.count; i++) {
        const Field *field = &notes.deadlines.items[i];
        int64_t deadline_us = 0;
        if (field_read(arena, field, letter, &value) && dialect_parse_time(value, &deadline_us) &&
            deadline_us <= send_us)
            add_finding(arena, &group, "a deadline that has passed", field, "null");
    }
    group.has_deadline = *group.findings != '\0';
    for (size_t i = 0; i < notes.counters.count; i++) {
        const Field *field = &notes.counters.items[i];
        if (field_read(arena, field, letter, &value) &&
            g_ascii_strtod(bytes_to_text(arena, value), NULL) > 0)
            add_finding(arena, &group, "a retry counter", field, "0");
    }
    return group;
}

void stale_note(Arena *arena, StaleGroups *groups, ReplayNotes notes, const Message *message,
                int64_t send_us)
{
    if (notes.deadlines.count + notes.counters.count == 0)
        return;
    g_autoptr(Arena) scratch = arena_new();
    const char *findings = examine(scratch, notes, message, send_us).findings;
    for (size_t i = 0; i < groups->count; i++) {
        if (g_str_equal(groups->items[i].findings, findings)) {
            groups->items[i].count++;
            return;
        }
    }
    if (*findings && groups->count < GROUPS_MAX)
        ARENA_APPEND(arena, groups->items, groups->count, examine(arena, notes, message, send_us));
}

/* The operations of `given`, which is a valid patch or empty, and then `operations`. */
static const char *extend_patch(Arena *arena, const char *given, TextList operations)
{
    const char *end = strrchr(given, ']');
    g_autoptr(GString) patch = end ? g_string_new_len(given, end - given) : g_string_new("[");
    for (size_t i = 0; i < operations.count; i++)
        g_string_append_printf(patch, "%s%s", strchr(patch->str, '{') ? "," : "",
                               operations.items[i]);
    return arena_printf(arena, "%s]", patch->str);
}

static void append_flag(GString *text, const char *flag, const char *value)
{
    g_autofree char *quoted = g_shell_quote(value);
    bool is_plain = value[strspn(value, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.")] == '\0';
    g_string_append_printf(text, " --%s %s", flag, is_plain ? value : quoted);
}

Warning *stale_warning(Arena *arena, const StaleGroup *group, const Repair *given)
{
    Repair *repair = proto_copy(arena, given);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text,
                    "%" PRIu64 " of these letters %s %s, so the consumer may %s. To give %s a fair "
                    "try, add",
                    group->count, group->count == 1 ? "has" : "have", group->findings,
                    group->has_deadline ? "drop the message untried" : "give up at once",
                    group->count == 1 ? "it" : "them");
    for (size_t i = 0; i < group->headers.count; i++) {
        ARENA_APPEND(arena, repair->remove_headers, repair->n_remove_headers,
                     group->headers.items[i]);
        append_flag(text, "remove-header", group->headers.items[i]);
    }
    if (group->operations.count > 0) {
        repair->patch = extend_patch(arena, given->patch, group->operations);
        const char *alone = extend_patch(arena, "", group->operations);
        if (*given->patch)
            g_string_append_printf(text, "%s the steps of %s to the end of your patch",
                                   group->headers.count > 0 ? ", and" : "", alone);
        else
            append_flag(text, "patch", alone);
    }
    Warning *warning = PROTO_NEW(arena, warning);
    warning->kind = group->has_deadline ? WARNING_KIND__WARNING_KIND_DEADLINE_PASSED
                                        : WARNING_KIND__WARNING_KIND_RETRY_COUNTER;
    warning->text = bytes_to_text(arena, bytes_of(text->str, text->len));
    warning->repair = repair;
    return warning;
}
