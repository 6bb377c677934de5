/* replay/repair/repair.c: the broker's preparation, then the operator's repair. */
#include "replay/repair/repair.h"

#include "broker/dialects/edit.h"
#include "letter/body/patch.h"
#include "letter/header.h"
#include "letter/replay_mark.h"
#include "replay/repair/fixer.h"

#include <string.h>

enum {
    HEADER_CHANGES_MAX = 100,
    HEADER_NAME_BYTES_MAX = 255,
};

struct Repairer {
    Arena *arena;
    const Repair *repair;
    bool is_empty;
    JsonPatch *patch;
    const Decoders *decoders;
    HeaderPaths inner_removals;
    const FixerConfig *fixer;
    HttpClient *http;
};

static bool has_body(const Repair *repair)
{
    return repair->body_value_case == REPAIR__BODY_VALUE_BODY;
}

static bool check_header_name(const char *field, const char *name, Error *err)
{
    if (!*name || strlen(name) > HEADER_NAME_BYTES_MAX)
        return error_set(err, ERROR_INVALID, "repair.%s: a header's name has 1 to %d bytes", field,
                         HEADER_NAME_BYTES_MAX);
    if (g_str_equal(name, REPLAY_HEADER) || g_str_equal(name, REPLAY_HEADER_JMS) ||
        g_str_equal(name, COPY_HEADER) || g_str_equal(name, COPY_HEADER_JMS))
        return error_set(err, ERROR_INVALID, "repair.%s: %s is dlo's own header", field, name);
    return true;
}

static bool check_headers(const Repair *repair, Error *err)
{
    if (repair->n_remove_headers + repair->n_set_headers > HEADER_CHANGES_MAX)
        return error_set(err, ERROR_INVALID, "repair: at most %d headers can be set or removed",
                         HEADER_CHANGES_MAX);
    for (size_t i = 0; i < repair->n_remove_headers; i++)
        if (!check_header_name("remove_headers", repair->remove_headers[i], err))
            return false;
    for (size_t i = 0; i < repair->n_set_headers; i++) {
        const char *name = repair->set_headers[i]->name;
        if (!check_header_name("set_headers", name, err))
            return false;
        if (strchr(name, '*'))
            return error_set(err, ERROR_INVALID, "repair.set_headers: a name cannot hold a *");
    }
    return true;
}

/* NAME./pointer is a value inside a table or a JSON header. */
static HeaderPaths inner_removals(Arena *arena, const Repair *repair)
{
    HeaderPaths paths = {0};
    for (size_t i = 0; i < repair->n_remove_headers; i++) {
        const char *text = repair->remove_headers[i];
        const char *dot = strstr(text, "./");
        HeaderPath path = {.text = text};
        Error ignored;
        if (!dot || !json_pointer_parse(arena, bytes_of_string(dot + 1), &path.pointer, &ignored))
            continue;
        path.name = arena_copy(arena, text, (size_t)(dot - text));
        ARENA_APPEND(arena, paths.items, paths.count, path);
    }
    return paths;
}

bool repairer_new(const Config *config, const Repair *repair, Repairer **out, Error *err)
{
    g_autoptr(Repairer) repairer = g_new0(Repairer, 1);
    repairer->arena = arena_new();
    repairer->repair = repair;
    repairer->decoders = &config->decoders;
    repairer->is_empty = !*repair_describe(repairer->arena, repair);
    if (!check_headers(repair, err))
        return false;
    repairer->inner_removals = inner_removals(repairer->arena, repair);
    if (*repair->patch &&
        !json_patch_parse(repairer->arena, bytes_of_string(repair->patch), &repairer->patch, err))
        return error_wrap(err, "repair.patch");
    if (*repair->fixer) {
        repairer->fixer = config_fixer(config, repair->fixer);
        if (!repairer->fixer)
            return error_set(err, ERROR_INVALID,
                             "repair.fixer: the config has no fixer named \"%s\"", repair->fixer);
        repairer->http = http_client_new();
    }
    *out = g_steal_pointer(&repairer);
    return true;
}

void repairer_free(Repairer *repairer)
{
    if (!repairer)
        return;
    http_client_free(repairer->http);
    arena_free(repairer->arena);
    g_free(repairer);
}

const char *repair_describe(Arena *arena, const Repair *repair)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (has_body(repair))
        g_string_append(text, ", a new body");
    if (*repair->patch)
        g_string_append(text, ", a patch");
    if (*repair->fixer)
        g_string_append_printf(text, ", the fixer %s", repair->fixer);
    for (size_t i = 0; i < repair->n_remove_headers; i++)
        g_string_append_printf(text, ", header %s removed", repair->remove_headers[i]);
    for (size_t i = 0; i < repair->n_set_headers; i++)
        g_string_append_printf(text, ", header %s set", repair->set_headers[i]->name);
    return arena_strdup(arena, text->len ? text->str + strlen(", ") : "");
}

bool repair_is_sendable(const RepairResult *result)
{
    return result->outcome == REPAIR_BODY_KEPT || result->outcome == REPAIR_BODY_CHANGED;
}

static void apply_patch(const Repairer *repairer, const Letter *letter, Arena *arena,
                        RepairResult *result)
{
    /* What says how to decode the stored body may have been taken off for the target. */
    if (!bytes_equal(message_body(result->repaired), message_body(letter->message)))
        letter = letter_with_message(arena, letter, result->repaired);
    g_auto(BodyView) view = {repairer->decoders, letter, .may_wait = true};
    PatchResult patched = body_patch(arena, repairer->patch, &view);
    if (patched.outcome == PATCH_CHANGED) {
        message_set_body(result->repaired, patched.body);
    } else if (patched.outcome != PATCH_UNCHANGED) {
        result->outcome = patched.outcome == PATCH_TEST_FAILED ? REPAIR_DECLINED : REPAIR_FAILED;
        result->problem = patched.reason;
    }
}

static void change_headers(const Repair *repair, Arena *arena, Message *message)
{
    header_remove(arena, message, repair->remove_headers, repair->n_remove_headers);
    for (size_t i = 0; i < repair->n_set_headers; i++) {
        const HeaderSetting *setting = repair->set_headers[i];
        header_remove(arena, message, &setting->name, 1);
        header_add(
            arena, message,
            header_new_text(arena, bytes_of_string(setting->name), bytes_of_string(setting->text)));
    }
}

bool repairer_reads_traces(const Repairer *repairer)
{
    return repairer->fixer != NULL;
}

bool repairer_apply(Repairer *repairer, const Letter *letter, const Route *route, FixerUse fixer,
                    Arena *arena, RepairResult *out, Error *err)
{
    const Repair *repair = repairer->repair;
    *out = (RepairResult){.problem = ""};
    out->repaired = out->prepared = (route->is_return ? broker_prepare_return : broker_prepare)(
        arena, route->driver, route->broker, letter, &out->losses);
    if (repairer->is_empty)
        return true;

    out->repaired = arena_copy(arena, out->prepared, sizeof(Message));
    if (has_body(repair))
        message_set_body(out->repaired, repair->body);
    if (repairer->patch)
        apply_patch(repairer, letter, arena, out);
    if (repairer->fixer && fixer != FIXER_UNASKED && repair_is_sendable(out) &&
        !fixer_ask(repairer->http, repairer->fixer, letter, fixer == FIXER_PREVIEW, arena, out,
                   err))
        return false;
    if (!repair_is_sendable(out))
        return true;
    headers_strip(arena, out->repaired, repairer->inner_removals);
    change_headers(repair, arena, out->repaired);
    if (!bytes_equal(message_body(out->prepared), message_body(out->repaired)))
        out->outcome = REPAIR_BODY_CHANGED;
    return true;
}
