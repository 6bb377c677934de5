/* broker/rabbitmq/rabbitmq.c: the driver's table, and the check of its config. */
#include "broker/rabbitmq/rabbitmq.h"

#include "broker/rabbitmq/dialects.h"
#include "broker/rabbitmq/drain/inspect.h"
#include "broker/rabbitmq/look.h"
#include "broker/rabbitmq/management/client.h"
#include "broker/rabbitmq/management/survey.h"
#include "broker/rabbitmq/prepare.h"
#include "broker/rabbitmq/publisher.h"
#include "broker/rabbitmq/receiver.h"
#include "broker/rabbitmq/settings.h"
#include "letter/replay_mark.h"

#include <string.h>

static bool check_queue_name(const char *name, Error *err)
{
    return !name || (*name && strlen(name) <= SHORT_STRING_MAX) ||
           error_set(err, ERROR_INVALID,
                     "a drain names a queue \"%.40s\"; a name has 1 to %d bytes", name,
                     SHORT_STRING_MAX);
}

static bool check_config(const BrokerConfig *broker, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    RabbitSettings settings;
    g_autoptr(Management) management = NULL;
    if (!rabbit_settings_read(arena, broker, &settings, err) ||
        (broker->management && !management_new(broker, &settings, &management, err)))
        return false;
    for (size_t i = 0; i < broker->drains.count; i++) {
        const DrainConfig *drain = &broker->drains.items[i];
        if (!check_queue_name(drain->from, err) || !check_queue_name(drain->origin, err))
            return false;
    }
    return true;
}

static bool drain_reads(const DrainConfig *drain, const char *queue)
{
    return drain->is_pattern ? bytes_match(bytes_of_string(queue), drain->from)
                             : strcmp(drain->from, queue) == 0;
}

static bool is_pattern(const DrainConfig *drain)
{
    return drain->is_pattern;
}

static const char *delivery_headers[] = {"x-delivery-count", "x-acquired-count", "x-stream-offset",
                                         "CC", "BCC"};

const BrokerDriver rabbitmq_driver = {
    .name = "rabbitmq",
    .schemes = {"amqp", "amqps"},
    .ports = {5672, 5671},
    .replay_header = REPLAY_HEADER,
    .copy_header = COPY_HEADER,
    .for_header = FOR_HEADER,
    .return_header = RETURN_HEADER,
    .delivery_headers = {delivery_headers, G_N_ELEMENTS(delivery_headers)},
    .may_evict = true,
    .has_exchanges = true,
    .kind = BROKER_RABBITMQ,
    .check_config = check_config,
    .drain_reads = drain_reads,
    .is_pattern = is_pattern,
    .find_drains = rabbit_find_drains,
    .survey = rabbit_survey,
    .interpret = rabbit_interpret,
    .receiver_open = rabbit_receiver_open,
    .drains_per_receiver = RABBIT_DRAINS_PER_RECEIVER,
    .subscribe = rabbit_subscribe,
    .finish = rabbit_finish,
    .unsubscribe = rabbit_unsubscribe,
    .receive = rabbit_receive,
    .ack = rabbit_ack,
    .hold = rabbit_hold,
    .receiver_inspect = rabbit_receiver_inspect,
    .receiver_close = rabbit_receiver_close,
    .look = rabbit_look,
    .prepare = rabbit_prepare,
    .publisher_open = rabbit_publisher_open,
    .publish = rabbit_publish,
    .inspect = rabbit_inspect,
    .reach = rabbit_reach,
    .limits = rabbit_limits,
    .dead_end = rabbit_dead_end,
    .inspect_drain = rabbit_inspect_drain,
    .publisher_close = rabbit_publisher_close,
};
