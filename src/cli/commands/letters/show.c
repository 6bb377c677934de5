/* cli/commands/letters/show.c: `dlo show`. */
#include "cli/commands/letters/letter_view.h"
#include "cli/commands/letters/listing.h"
#include "dlo/v1/access_service.pb-c.h"
#include "letter/letter.h"

/* A viewer gets a letter without its content, which looks like a letter that has none. */
static bool is_content_withheld(Cli *cli, const Letter *letter, bool *out, Error *err)
{
    *out = false;
    if (letter->masking || message_has_body(letter->message))
        return true;
    GetCallerRequest request = GET_CALLER_REQUEST__INIT;
    GetCallerResponse *caller;
    if (!client_call(cli, &access_service__descriptor, "GetCaller", &request, cli->arena, &caller,
                     err))
        return false;
    *out = caller->role == CALLER_ROLE__CALLER_ROLE_VIEWER;
    return true;
}

/* `decoded` is NULL for the exact bytes. */
static bool write_body(Cli *cli, const Letter *letter, const BodyReading *decoded, Error *err)
{
    if (!letter->message)
        return error_set(err, ERROR_NOT_FOUND, "letter %s has no message", letter->id);
    if (letter->masking == MASKING__MASKING_BODY_WITHHELD)
        return error_set(err, ERROR_FORBIDDEN,
                         "dlo could not mask this body, so reading it needs the operator role");
    if (letter->masking && !decoded)
        output_line(cli->messages, "This is the decoded and masked body, not the exact bytes.");
    if (decoded && *decoded->problem)
        return error_set(err, ERROR_CONFLICT, "the body is undecoded: %s", decoded->problem);
    if (!message_has_body(letter->message))
        output_line(cli->messages, "The body is null.");
    Bytes body = decoded && decoded->text.len > 0 ? decoded->text : message_body(letter->message);
    g_autoptr(GString) safe = g_string_new(NULL);
    if (cli->out->is_terminal)
        text_append_safe(safe, body);
    output_bytes(cli->out, cli->out->is_terminal ? bytes_of(safe->str, safe->len) : body);
    return !decoded || !decoded->cut ||
           error_set(err, ERROR_TOO_LARGE, "that is only the first 1 MiB of the decoded body");
}

static bool run_show(Cli *cli, Error *err)
{
    GetLetterRequest request = GET_LETTER_REQUEST__INIT;
    request.id = cli->operands.items[0];
    GetLetterResponse *found;
    if (!letters_call(cli, "GetLetter", &request, cli->arena, &found, err))
        return false;
    Letter *letter = found->letter;
    if (!letter)
        return error_set(err, ERROR_CORRUPT, "the server answered without a letter");
    bool is_withheld;
    if (!is_content_withheld(cli, letter, &is_withheld, err))
        return false;
    const BodyReading *reading = found->body_reading;
    if (flag_is_set(cli, "body") || flag_is_set(cli, "decoded"))
        return is_withheld
                   ? error_set(err, ERROR_FORBIDDEN,
                               "reading a body needs the operator role, and this token has the "
                               "viewer role")
                   : write_body(cli, letter, flag_is_set(cli, "decoded") ? reading : NULL, err);
    if (cli->json) {
        output_json(cli->out, letter);
        if (reading && *reading->problem && !letter->masking)
            output_warning(cli->messages, "the body is undecoded: %s", reading->problem);
    } else {
        letter_restore_exact_texts(letter);
        letter_print(cli->out, found, is_withheld);
    }
    if (letter->masking == MASKING__MASKING_BODY_WITHHELD)
        output_line(cli->messages, "dlo could not mask the body. Seeing it, and text that may "
                                   "repeat it, needs the operator role.");
    if (is_withheld)
        output_line(cli->messages,
                    "Seeing the body, headers and error text needs the operator role.");
    return true;
}

const Command show_command = {
    .name = "show",
    .operands = "ID",
    .summary = "Show one letter and its timeline",
    .examples = "dlo show 01a2b3c4-0000-7000-8000-5f1c09e2a7b3\n"
                "dlo show 01a2b3c4-0000-7000-8000-5f1c09e2a7b3 --body > order.json",
    .flags =
        (const Flag[]){
            {.name = "body", .help = "Write only the body: exact bytes, escaped on a terminal"},
            {.name = "decoded",
             .help = "Write only the decoded body: its fields as JSON, or its text"},
            {0},
        },
    .run = run_show,
};
