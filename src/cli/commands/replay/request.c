/* cli/commands/replay/request.c: reads the flags. The server checks what they mean. */
#include "cli/commands/replay/request.h"

#include "cli/terminal/input.h"
#include "job/hazard.h"
#include "job/pace.h"
#include "job/typed_headers.h"
#include "json/patch.h"

#include <string.h>

enum {
    BODY_BYTES_MAX = 256 << 20
};

const Flag replay_flags[] = {
    {.name = "limit", .value = "N", .help = "Send at most N letters"},
    {.name = "once-per",
     .value = "KEY",
     .help = "One letter for each key.X, header.X, label.X, body./P, message-id or message"},
    {.name = "order-by",
     .value = "FIELD",
     .help = "Send in this field's order; a letter that is not sent holds back the rest"},
    {.name = "per", .value = "FIELD", .help = "Keep that order within each value of this field"},
    {.name = "include",
     .value = "LIST",
     .help = "Send despite these hazards, which the plan names",
     .repeats = true},
    {.name = "to", .value = "QUEUE", .help = "Send there, not to where each letter failed"},
    {.name = "broker", .value = "NAME", .help = "Send to this broker of the config"},
    {.name = "copy", .help = "Send copies to --to, and leave the letters as they are"},
    {.name = "return", .help = "Put each back on its dead-letter queue, as it came"},
    {.name = "after", .value = "DURATION", .help = "Start after this long"},
    {.name = "at", .value = "TIME", .help = "Start then; RFC 3339, in UTC without a zone"},
    {.name = "dry-run", .help = "Show the plan, and change nothing"},
    {.name = "detach", .help = "Start the job, and do not follow it"},
    {.name = "rate", .value = "PER_SECOND", .help = "Send no faster than this"},
    {.name = "canary", .value = "N", .help = "Send N, watch them, then go on in growing steps"},
    {.name = "watch", .value = "DURATION", .help = "How long to watch each step; default 30s"},
    {.name = "max-deaths", .value = "PERCENT", .help = "Pause when more die again; default 20"},
    {.name = "max-depth", .value = "N", .help = "Fill no target deeper than N messages"},
    {.name = "patch",
     .value = "FILE",
     .help = "Apply this JSON Patch to each body; a file, or the patch itself"},
    {.name = "set-header", .value = "NAME=TEXT", .help = "Set a header", .repeats = true},
    {.name = "remove-header", .value = "NAME", .help = "Remove a header", .repeats = true},
    {.name = "body", .value = "FILE", .help = "Send this body instead; for one letter"},
    {.name = "fixer", .value = "NAME", .help = "Have this fixer of the config repair each"},
    {0},
};

static bool parse_decimal(const char *text, const char *unit, double *out)
{
    size_t length = strspn(text, "0123456789.");
    char *end = NULL;
    *out = g_ascii_strtod(text, &end);
    return length > 0 && end == text + length && (!*end || g_str_equal(end, unit));
}

bool rate_parse(const char *name, const char *text, double *out, Error *err)
{
    return parse_decimal(text, "/s", out) ||
           error_set(err, ERROR_INVALID,
                     "%s takes a positive number of letters a second, not \"%s\"", name, text);
}

/* To the API 0 means no limit, which is the opposite of what someone who types it expects. */
static bool read_limit(const Cli *cli, const char *name, uint64_t *out, Error *err)
{
    const char *text = flag_text(cli, name);
    guint64 number = 0;
    if (text && !g_ascii_string_to_unsigned(text, 10, 1, INT64_MAX, &number, NULL))
        return error_set(err, ERROR_INVALID, "--%s takes a whole number above 0, not \"%s\"", name,
                         text);
    *out = number;
    return true;
}

static bool read_span(const Cli *cli, const char *name, Duration **out, Error *err)
{
    int64_t length_us = 0;
    if (!flag_duration(cli, name, &length_us, err))
        return false;
    *out = flag_is_set(cli, name) ? span_new(cli->arena, length_us) : NULL;
    return true;
}

static bool read_pace(const Cli *cli, Pace *pace, Error *err)
{
    const char *rate = flag_text(cli, "rate");
    const char *max_deaths = flag_text(cli, "max-deaths");
    if (rate && !rate_parse("--rate", rate, &pace->rate, err))
        return false;
    if (rate && pace->rate == 0)
        return error_set(err, ERROR_INVALID, "--rate must be above 0; leave it out for no limit");
    if (max_deaths && !parse_decimal(max_deaths, "%", &pace->max_deaths))
        return error_set(err, ERROR_INVALID, "--max-deaths takes a percentage, not \"%s\"",
                         max_deaths);
    if (max_deaths)
        pace->max_deaths_value_case = PACE__MAX_DEATHS_VALUE_MAX_DEATHS;
    return read_limit(cli, "canary", &pace->canary, err) &&
           read_limit(cli, "max-depth", &pace->max_depth, err) &&
           read_span(cli, "watch", &pace->watch, err);
}

static bool read_patch(const Cli *cli, const char *path, Repair *repair, Error *err)
{
    Bytes text = bytes_of_string(path);
    JsonPatch *patch = NULL;
    bool is_inline = *path == '[' && !g_file_test(path, G_FILE_TEST_EXISTS);
    if (!is_inline && !input_read(cli->arena, path, PATCH_BYTES_MAX, &text, err))
        return false;
    /* Checked here too, where the error can name the file, and a NUL cannot cut the text short. */
    if (!json_patch_parse(cli->arena, text, &patch, err))
        return error_wrap(err, "%s", is_inline ? "--patch" : path);
    repair->patch = (const char *)text.data;
    return true;
}

static bool read_repair(const Cli *cli, Repair *repair, Error *err)
{
    TextList settings = flag_texts(cli, "set-header");
    for (size_t i = 0; i < settings.count; i++) {
        HeaderSetting *setting = NULL;
        Error why;
        if (!header_setting_parse(cli->arena, settings.items[i], &setting, &why))
            return error_set(err, why.code, "--set-header %s", why.message);
        ARENA_APPEND(cli->arena, repair->set_headers, repair->n_set_headers, setting);
    }
    TextList removals = flag_texts(cli, "remove-header");
    repair->remove_headers = removals.items;
    repair->n_remove_headers = removals.count;
    repair->fixer = flag_text_or(cli, "fixer", "");
    const char *patch = flag_text(cli, "patch");
    const char *body = flag_text(cli, "body");
    if (body)
        repair->body_value_case = REPAIR__BODY_VALUE_BODY;
    return (!patch || read_patch(cli, patch, repair, err)) &&
           (!body || input_read(cli->arena, body, BODY_BYTES_MAX, &repair->body, err));
}

static bool add_inclusion(const Cli *cli, char *word, PlanReplayRequest *request, Error *err)
{
    Inclusion inclusion;
    Error why;
    if (!hazard_parse(g_strstrip(word), &inclusion, &why))
        return error_set(err, why.code, "--include %s", why.message);
    ARENA_APPEND(cli->arena, request->include, request->n_include, inclusion);
    return true;
}

static bool read_inclusions(const Cli *cli, PlanReplayRequest *request, Error *err)
{
    TextList lists = flag_texts(cli, "include");
    for (size_t i = 0; i < lists.count; i++) {
        g_auto(GStrv) words = g_strsplit(lists.items[i], ",", -1);
        for (char **word = words; *word; word++)
            if (!add_inclusion(cli, *word, request, err))
                return false;
    }
    return true;
}

static bool read_start(const Cli *cli, PlanReplayRequest *request, Error *err)
{
    const char *at = flag_text(cli, "at");
    int64_t at_us = 0;
    if (at && !time_parse(at, &at_us, err))
        return error_wrap(err, "--at");
    request->at = at ? timestamp_new(cli->arena, at_us) : NULL;
    return read_span(cli, "after", &request->after, err);
}

/* An unset shell variable must not turn into "everywhere" or "no repair". */
static bool refuse_empty_values(const Cli *cli, Error *err)
{
    for (const Flag *flag = replay_flags; flag->name; flag++)
        if (flag->value && g_str_equal(flag_text_or(cli, flag->name, "unset"), ""))
            return error_set(err, ERROR_INVALID, "--%s is empty", flag->name);
    return true;
}

bool replay_request_read(const Cli *cli, PlanReplayRequest **out, Error *err)
{
    PlanReplayRequest *request = PROTO_NEW(cli->arena, plan_replay_request);
    request->query = cli->query;
    request->once_per = flag_text_or(cli, "once-per", "");
    request->order_by = flag_text_or(cli, "order-by", "");
    request->per = flag_text_or(cli, "per", "");
    request->to = flag_text_or(cli, "to", "");
    request->broker = flag_text_or(cli, "broker", "");
    request->note = flag_text_or(cli, "note", "");
    request->dry_run = flag_is_set(cli, "dry-run");
    request->return_to_source = flag_is_set(cli, "return");
    request->copy = flag_is_set(cli, "copy");
    request->pace = PROTO_NEW(cli->arena, pace);
    request->repair = PROTO_NEW(cli->arena, repair);
    *out = request;
    return refuse_empty_values(cli, err) && read_limit(cli, "limit", &request->limit, err) &&
           read_inclusions(cli, request, err) && read_start(cli, request, err) &&
           read_pace(cli, request->pace, err) && read_repair(cli, request->repair, err);
}
