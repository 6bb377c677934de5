/* fuzz/request_fuzz.c: the name of a method, then its request as JSON or as protobuf, which a
 * viewer and an admin both send to the real handler. Earlier calls leave their mark on the store.
 */
#include "api/exchange.h"
#include "dlo/v1/archive_service.pb-c.h"
#include "dlo/v1/dead_letter_service.pb-c.h"
#include "fuzz/input.h"
#include "fuzz/oracle.h"
#include "fuzz/world.h"
#include "protobuf/json.h"

#include <string.h>

/* Then it starts afresh, since calls erase its letters and fill it with others. */
enum {
    INPUTS_PER_WORLD = 2000
};

static World *world;

static void end_world(void)
{
    world_free(world);
}

static void renew_world(void)
{
    static size_t inputs;
    if (inputs++ % INPUTS_PER_WORLD != 0)
        return;
    if (world)
        end_world();
    world = world_new();
    /* Only now, so that it runs before OpenSSL's own handler. */
    if (inputs == 1)
        g_assert(atexit(end_world) == 0);
}

/* No request may look like a fault of dlo or of its store. */
static void check_answer(const void *response, const Error *err)
{
    if (response) {
        check_sendable(response);
        return;
    }
    check_error(err);
    if (err->code >= ERROR_CORRUPT && err->code != ERROR_FORBIDDEN)
        check_failed(error_status(err->code).name, err->message);
}

static void call_as_viewer(Arena *arena, const Method *method, Bytes request)
{
    Error err;
    const void *response = world_call(world, arena, "viewer", method, request, &err);
    check_answer(response, &err);
    Bytes seen = response ? proto_pack(arena, response) : bytes_of_string(err.message);
    g_assert(!bytes_contain(seen, BYTES(WORLD_SECRET)));
}

static Letter *get_letter(Arena *arena, const char *id)
{
    const GetLetterResponse *got =
        world_ask(world, arena, "GetLetter", arena_printf(arena, "{\"id\":\"%s\"}", id));
    check_sendable(got);
    letter_restore_exact_texts(got->letter);
    return got->letter;
}

/* A letter that was taken has its message, byte for byte. */
static void check_stored(Arena *arena, const char *id, Letter *given)
{
    const Letter *stored = get_letter(arena, id);
    letter_restore_exact_texts(given);
    g_assert(!stored->message == !given->message);
    if (given->message)
        check_same_message(stored->message, given->message);
}

static void check_intake(Arena *arena, const Method *method, Bytes json, const void *response)
{
    const ProtobufCMessageDescriptor *type = method_descriptor(method)->input;
    void *request = NULL;
    Error ignored;
    if (bytes_contain(json, BYTES("$")) || !proto_json_parse(arena, type, json, &request, &ignored))
        return;
    const ReportDeadLetterResponse *reported = response;
    if (type == &report_dead_letter_request__descriptor && !reported->duplicate)
        check_stored(arena, reported->id, ((ReportDeadLetterRequest *)request)->letter);

    const ImportLettersResponse *imported = response;
    for (size_t i = 0; type == &import_letters_request__descriptor &&
                       i < ((ImportLettersRequest *)request)->n_letters;
         i++)
        if (imported->results[i]->outcome == IMPORT_OUTCOME__IMPORT_OUTCOME_STORED)
            check_stored(arena, imported->results[i]->id,
                         ((ImportLettersRequest *)request)->letters[i]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Arena) arena = arena_new();
    Bytes request = bytes_of(data, size);
    const Method *method = input_take_method(&request);
    if (!method || bytes_contain(request, BYTES(WORLD_SECRET)))
        return 0;
    renew_world();
    call_as_viewer(arena, method, request);

    Error err;
    const void *response = world_call(world, arena, "admin", method, request, &err);
    check_answer(response, &err);
    if (response)
        check_intake(arena, method, request, response);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    Bytes rest = bytes_of(data, size);
    const Method *method = input_take_method(&rest);
    return input_mutate(method ? method_descriptor(method)->input : NULL, true,
                        bytes_of(data, size), room, seed);
}
