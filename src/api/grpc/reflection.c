/* api/grpc/reflection.c: finding the file that defines a name, and answering one question at a
 * time. */
#include "api/grpc/reflection.h"

#include "embedded/proto.h"
#include "grpc/reflection/outline.pb-c.h"
#include "grpc/reflection/v1/reflection.pb-c.h"

#include <string.h>

#define NEW(arena, name) proto_new((arena), &grpc__reflection__v1__##name##__descriptor)
#define ASKS(name) GRPC__REFLECTION__V1__SERVER_REFLECTION_REQUEST__MESSAGE_REQUEST_##name
#define TELLS(name) GRPC__REFLECTION__V1__SERVER_REFLECTION_RESPONSE__MESSAGE_RESPONSE_##name
typedef Grpc__Reflection__V1__ServerReflectionRequest Request;
typedef Grpc__Reflection__V1__ServerReflectionResponse Response;
typedef Grpc__Reflection__V1__FileDescriptorResponse FileList;

enum {
    REQUEST_BYTES_MAX = 4096
};

typedef struct {
    Bytes packed;
    Outline__File *outline;
} File;

struct Reflection {
    File *files;
    size_t count;
};

Reflection *reflection_new(Arena *arena)
{
    Outline__Set *set = NULL;
    Error err;
    Bytes packed = bytes_of(proto_files[0].content, proto_files[0].size);
    if (!proto_unpack(arena, &outline__set__descriptor, packed, &set, &err))
        g_error("reading the embedded descriptors: %s", err.message);
    Reflection *reflection = ARENA_NEW(arena, Reflection, 1);
    for (size_t i = 0; i < set->n_files; i++) {
        File file = {set->files[i], NULL};
        if (!proto_unpack(arena, &outline__file__descriptor, file.packed, &file.outline, &err))
            g_error("reading the embedded descriptors: %s", err.message);
        ARENA_APPEND(arena, reflection->files, reflection->count, file);
    }
    return reflection;
}

static const File *file_named(const Reflection *reflection, const char *name)
{
    for (size_t i = 0; i < reflection->count; i++)
        if (strcmp(reflection->files[i].outline->name, name) == 0)
            return &reflection->files[i];
    return NULL;
}

/* What follows `scope` in a dotted name, or NULL when the name is neither it nor inside it. */
static const char *inside(const char *name, const char *scope)
{
    if (!g_str_has_prefix(name, scope))
        return NULL;
    name += strlen(scope);
    return *name == '.' ? name + 1 : *name == '\0' ? name : NULL;
}

static bool defines(Outline__Definition **definitions, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (inside(name, definitions[i]->name))
            return true;
    return false;
}

static const File *file_defining(const Reflection *reflection, const char *symbol)
{
    for (size_t i = 0; i < reflection->count; i++) {
        const Outline__File *file = reflection->files[i].outline;
        const char *name = inside(symbol, file->package);
        if (name && (defines(file->messages, file->n_messages, name) ||
                     defines(file->enums, file->n_enums, name) ||
                     defines(file->services, file->n_services, name)))
            return &reflection->files[i];
    }
    return NULL;
}

static void add_with_imports(Arena *arena, const Reflection *reflection, const File *file,
                             FileList *list)
{
    for (size_t i = 0; i < list->n_file_descriptor_proto; i++)
        if (list->file_descriptor_proto[i].data == file->packed.data)
            return;
    ARENA_APPEND(arena, list->file_descriptor_proto, list->n_file_descriptor_proto, file->packed);
    for (size_t i = 0; i < file->outline->n_imports; i++)
        add_with_imports(arena, reflection, file_named(reflection, file->outline->imports[i]),
                         list);
}

static void tell_not_found(Arena *arena, Response *response)
{
    response->message_response_case = TELLS(ERROR_RESPONSE);
    response->error_response = NEW(arena, error_response);
    response->error_response->error_code = GRPC_STATUS_NOT_FOUND;
    response->error_response->error_message = "dlo's API has no such file, symbol or extension";
}

static void tell_file(Arena *arena, const Reflection *reflection, const File *file,
                      Response *response)
{
    if (!file) {
        tell_not_found(arena, response);
        return;
    }
    response->message_response_case = TELLS(FILE_DESCRIPTOR_RESPONSE);
    response->file_descriptor_response = NEW(arena, file_descriptor_response);
    add_with_imports(arena, reflection, file, response->file_descriptor_response);
}

static void tell_services(Arena *arena, const Reflection *reflection, Response *response)
{
    Grpc__Reflection__V1__ListServiceResponse *list = NEW(arena, list_service_response);
    for (size_t i = 0; i < reflection->count; i++) {
        const Outline__File *file = reflection->files[i].outline;
        for (size_t s = 0; s < file->n_services; s++) {
            Grpc__Reflection__V1__ServiceResponse *service = NEW(arena, service_response);
            service->name = arena_printf(arena, "%s.%s", file->package, file->services[s]->name);
            ARENA_APPEND(arena, list->service, list->n_service, service);
        }
    }
    response->message_response_case = TELLS(LIST_SERVICES_RESPONSE);
    response->list_services_response = list;
}

/* No message has extensions. */
static void tell_extensions(Arena *arena, const char *type, Response *response)
{
    response->message_response_case = TELLS(ALL_EXTENSION_NUMBERS_RESPONSE);
    response->all_extension_numbers_response = NEW(arena, extension_number_response);
    response->all_extension_numbers_response->base_type_name = type;
}

static Response *answer(Arena *arena, const Reflection *reflection, Request *request)
{
    Response *response = NEW(arena, server_reflection_response);
    response->valid_host = request->host;
    response->original_request = request;
    int question = (int)request->message_request_case;
    if (question == ASKS(LIST_SERVICES))
        tell_services(arena, reflection, response);
    else if (question == ASKS(FILE_BY_FILENAME))
        tell_file(arena, reflection, file_named(reflection, request->file_by_filename), response);
    else if (question == ASKS(FILE_CONTAINING_SYMBOL))
        tell_file(arena, reflection, file_defining(reflection, request->file_containing_symbol),
                  response);
    else if (question == ASKS(ALL_EXTENSION_NUMBERS_OF_TYPE) &&
             file_defining(reflection, request->all_extension_numbers_of_type))
        tell_extensions(arena, request->all_extension_numbers_of_type, response);
    else
        tell_not_found(arena, response);
    return response;
}

static void on_received(Rpc *rpc, bool has_message)
{
    g_autoptr(Arena) arena = arena_new();
    Request *request = NULL;
    Error err;
    if (!has_message)
        rpc_finish(rpc, NULL, NULL);
    else if (rpc_take(rpc, arena, &grpc__reflection__v1__server_reflection_request__descriptor,
                      REQUEST_BYTES_MAX, &request, NULL, &err) &&
             proto_check(request, &err))
        rpc_send(rpc, answer(arena, rpc->state, request));
    else
        rpc_finish(rpc, NULL, &err);
}

static void on_tick(Rpc *rpc, bool stopping)
{
    if (stopping)
        grpc_call_cancel_with_status(rpc->call, GRPC_STATUS_UNAVAILABLE, "dlo is stopping", NULL);
}

bool reflection_serve(Reflection *reflection, Rpc *rpc)
{
    static const RpcKind kind = {.received = on_received, .sent = rpc_receive, .tick = on_tick};
    if (!bytes_is(rpc_path(rpc), "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo") &&
        !bytes_is(rpc_path(rpc), "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"))
        return false;
    rpc->kind = &kind;
    rpc->state = reflection;
    rpc_receive(rpc);
    return true;
}
