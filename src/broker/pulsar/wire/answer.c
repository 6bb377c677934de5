/* broker/pulsar/wire/answer.c: the fields that answers have in common. */
#include "broker/pulsar/wire/answer.h"

#include <string.h>

typedef struct {
    uint64_t request_id;
    bool has_error;
    PulsarError error;
    const char *text;
} Common;

#define PLAIN(body) ((Common){.request_id = (body)->request_id})
#define REFUSABLE(body)                                                                            \
    ((Common){(body)->request_id, (body)->has_error, (body)->error, (body)->text})

static Common common_of(const PulsarCommand *command)
{
    switch (command->type) {
    case PULSAR_COMMAND__TYPE__SUCCESS:
        return PLAIN(command->success);
    case PULSAR_COMMAND__TYPE__PRODUCER_SUCCESS:
        return PLAIN(command->producer_success);
    case PULSAR_COMMAND__TYPE__LAST_ID_ANSWER:
        return PLAIN(command->last_id_answer);
    case PULSAR_COMMAND__TYPE__TOPICS_ANSWER:
        return PLAIN(command->topics_answer);
    case PULSAR_COMMAND__TYPE__PARTITIONS_ANSWER:
        return REFUSABLE(command->partitions_answer);
    case PULSAR_COMMAND__TYPE__LOOKUP_ANSWER:
        return REFUSABLE(command->lookup_answer);
    case PULSAR_COMMAND__TYPE__CONSUMER_STATS_ANSWER:
        return REFUSABLE(command->consumer_stats_answer);
    case PULSAR_COMMAND__TYPE__GET_SCHEMA_ANSWER:
        return REFUSABLE(command->get_schema_answer);
    case PULSAR_COMMAND__TYPE__GET_OR_CREATE_SCHEMA_ANSWER:
        return REFUSABLE(command->get_or_create_schema_answer);
    case PULSAR_COMMAND__TYPE__ERROR:
        return (Common){command->error->request_id, true, command->error->error,
                        command->error->text};
    case PULSAR_COMMAND__TYPE__SEND_ERROR:
        return (Common){0, true, command->send_error->error, command->send_error->text};
    default:
        return (Common){0};
    }
}

uint64_t pulsar_answered_request(const PulsarCommand *command)
{
    return common_of(command).request_id;
}

PulsarRefusal pulsar_refusal_of(const PulsarCommand *command)
{
    Common common = common_of(command);
    return (PulsarRefusal){common.has_error, common.error, common.text ? common.text : ""};
}

static ErrorCode error_code_of(PulsarError code)
{
    switch (code) {
    case PULSAR_ERROR__TOPIC_NOT_FOUND:
        return ERROR_NOT_FOUND;
    case PULSAR_ERROR__AUTHENTICATION:
    case PULSAR_ERROR__AUTHORIZATION:
        return ERROR_FORBIDDEN;
    case PULSAR_ERROR__UNSUPPORTED_VERSION:
    case PULSAR_ERROR__SUBSCRIPTION_NOT_FOUND:
    case PULSAR_ERROR__TOPIC_TERMINATED:
    case PULSAR_ERROR__INVALID_TOPIC_NAME:
    case PULSAR_ERROR__INCOMPATIBLE_SCHEMA:
    case PULSAR_ERROR__NOT_ALLOWED:
        return ERROR_INVALID;
    default:
        return ERROR_UNAVAILABLE;
    }
}

bool pulsar_answer_check(const PulsarCommand *command, PulsarCommand__Type expected, Error *err)
{
    PulsarRefusal refusal = pulsar_refusal_of(command);
    if (refusal.is_refused)
        return error_set(err, error_code_of(refusal.code), "Pulsar says: %.*s",
                         (int)MIN(strcspn(refusal.text, "\n"), 300), refusal.text);
    return command->type == expected ||
           error_set(err, ERROR_UNAVAILABLE, "Pulsar answered with command %d in place of %d",
                     command->type, expected);
}
