/* cli/commands/letters/report.c: `dlo report`. */
#include "cli/commands/letters/listing.h"
#include "cli/terminal/input.h"
#include "letter/header.h"

#include <string.h>
#include <unistd.h>

enum {
    /* The server has its own limit. This one only keeps an endless input from filling memory. */
    BODY_BYTES_MAX = 128 << 20
};

static Bytes flag_bytes(const Cli *cli, const char *name)
{
    return bytes_of_string(flag_text_or(cli, name, ""));
}

static bool flag_pairs(const Cli *cli, const char *name, OptionList *pairs, Error *err)
{
    TextList texts = flag_texts(cli, name);
    for (size_t i = 0; i < texts.count; i++) {
        const char *text = texts.items[i];
        size_t name_length = strcspn(text, "=");
        if (name_length == 0 || text[name_length] != '=')
            return error_set(err, ERROR_INVALID, "--%s takes NAME=VALUE", name);
        Option pair = {arena_copy(cli->arena, text, name_length), text + name_length + 1};
        ARENA_APPEND(cli->arena, pairs->items, pairs->count, pair);
    }
    return true;
}

static bool add_pairs(const Cli *cli, Letter *letter, Error *err)
{
    OptionList headers = {0};
    OptionList labels = {0};
    if (!flag_pairs(cli, "header", &headers, err) || !flag_pairs(cli, "label", &labels, err))
        return false;
    for (size_t i = 0; i < headers.count; i++)
        header_add(cli->arena, letter->message,
                   header_new_text(cli->arena, bytes_of_string(headers.items[i].name),
                                   bytes_of_string(headers.items[i].value)));
    for (size_t i = 0; i < labels.count; i++) {
        Letter__LabelsEntry *label = PROTO_NEW(cli->arena, letter__labels_entry);
        label->key = labels.items[i].name;
        label->value = labels.items[i].value;
        ARENA_APPEND(cli->arena, letter->labels, letter->n_labels, label);
    }
    return true;
}

static Letter *letter_from_flags(const Cli *cli)
{
    Letter *letter = letter_new(cli->arena);
    letter->origin->queue = flag_text(cli, "queue");
    letter->origin->broker = flag_text_or(cli, "broker", "");
    letter->failure->text = flag_bytes(cli, "error");
    letter->failure->type = flag_bytes(cli, "type");
    letter->failure->code = flag_bytes(cli, "code");
    bool has_error = letter->failure->text.len + letter->failure->type.len > 0;
    letter->failure->reason = has_error ? REASON__REASON_ERROR : REASON__REASON_MANUAL;
    letter->message = PROTO_NEW(cli->arena, message);
    letter->message->id = flag_bytes(cli, "message-id");
    letter->message->content_type = flag_bytes(cli, "content-type");
    return letter;
}

static bool run_report(Cli *cli, Error *err)
{
    if (*flag_text_or(cli, "queue", "") == '\0')
        return error_set(err, ERROR_INVALID, "--queue is missing: where did the message fail?");
    ReportDeadLetterRequest request = REPORT_DEAD_LETTER_REQUEST__INIT;
    request.idempotency_key = flag_bytes(cli, "idempotency-key");
    request.letter = letter_from_flags(cli);
    if (!add_pairs(cli, request.letter, err))
        return false;
    const char *path = cli->operands.count > 0 ? cli->operands.items[0] : "-";
    if (g_str_equal(path, "-") && isatty(STDIN_FILENO))
        output_line(cli->messages, "Type the body, and end it with Ctrl-D.");
    Bytes body;
    if (!input_read(cli->arena, path, BODY_BYTES_MAX, &body, err))
        return false;
    message_set_body(request.letter->message, body);

    ReportDeadLetterResponse *response;
    if (!letters_call(cli, "ReportDeadLetter", &request, cli->arena, &response, err))
        return false;
    if (cli->json)
        output_json(cli->out, response);
    else
        output_line(cli->out, "%s", response->id);
    if (response->duplicate)
        output_line(cli->messages, "That key was known: this is the letter stored then.");
    if (*response->warning != '\0')
        output_warning(cli->messages, "--broker %s: %s", request.letter->origin->broker,
                       response->warning);
    return true;
}

const Command report_command = {
    .name = "report",
    .operands = "[FILE]",
    .summary = "Store one letter, and print its id",
    .description = "The body is the exact bytes of FILE, or of stdin.",
    .examples = "dlo report --queue payments --error \"order 7 has no amount\" order.json",
    .flags =
        (const Flag[]){
            {.name = "queue", .value = "QUEUE", .help = "The queue or topic where it failed"},
            {.name = "broker", .value = "NAME", .help = "Its broker; default the only one"},
            {.name = "error", .value = "TEXT", .help = "What went wrong"},
            {.name = "type", .value = "CLASS", .help = "The exception's class"},
            {.name = "code", .value = "CODE", .help = "The error's code"},
            {.name = "message-id", .value = "ID", .help = "The message's id"},
            {.name = "content-type", .value = "TYPE", .help = "Such as application/json"},
            {.name = "header", .value = "K=V", .help = "A text header; repeats", .repeats = true},
            {.name = "label", .value = "K=V", .help = "A label; repeats", .repeats = true},
            {.name = "idempotency-key", .value = "KEY", .help = "Store it once for this key"},
            {0},
        },
    .run = run_report,
};
