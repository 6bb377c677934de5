/* broker/activemq/activemq.c: the driver's table, and the check of its config. */
#include "broker/activemq/activemq.h"

#include "broker/activemq/dialects.h"
#include "broker/activemq/look.h"
#include "broker/activemq/prepare.h"
#include "broker/activemq/publisher.h"
#include "broker/activemq/receiver.h"
#include "broker/activemq/settings.h"
#include "letter/replay_mark.h"

static Destination queue_named(const char *name)
{
    return destination_parse(bytes_of_string(name), WIRE_QUEUE);
}

static bool check_config(const BrokerConfig *broker, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    AmqSettings settings;
    if (!amq_settings_read(arena, broker, &settings, err))
        return false;
    for (size_t i = 0; i < broker->drains.count; i++) {
        const char *name = broker->drains.items[i].from;
        Destination from = queue_named(name);
        const char *fault =
            from.type == WIRE_QUEUE ? destination_fault(from) : "only a queue can be drained";
        if (fault)
            return error_set(err, ERROR_INVALID, "cannot drain \"%.80s\": %s", name, fault);
    }
    return true;
}

static bool drain_reads(const DrainConfig *drain, const char *queue)
{
    Destination target = queue_named(queue);
    return target.type == WIRE_QUEUE &&
           destination_matches((const char *)queue_named(drain->from).name.data,
                               (const char *)target.name.data);
}

static const char *delivery_headers[] = {"AMQ_SCHEDULED_*",     "scheduledJobId",    "_AMQ_DUPL_ID",
                                         "_AMQ_SCHED_DELIVERY", "_AMQ_ROUTING_TYPE", "__HDR_*",
                                         "__AMQ_CID",           "JMSXDeliveryCount"};

const BrokerDriver activemq_driver = {
    .name = "activemq",
    .schemes = {"activemq", "activemqs"},
    .ports = {61616, 61617},
    .replay_header = REPLAY_HEADER_JMS,
    .copy_header = COPY_HEADER_JMS,
    .for_header = FOR_HEADER_JMS,
    .return_header = RETURN_HEADER_JMS,
    .delivery_headers = {delivery_headers, G_N_ELEMENTS(delivery_headers)},
    .may_evict = true,
    .kind = BROKER_ACTIVEMQ,
    .check_config = check_config,
    .drain_reads = drain_reads,
    .interpret = amq_interpret,
    .receiver_open = amq_receiver_open,
    .drains_per_receiver = AMQ_DRAINS_PER_RECEIVER,
    .subscribe = amq_subscribe,
    .finish = amq_finish,
    .unsubscribe = amq_unsubscribe,
    .receive = amq_receive,
    .ack = amq_ack,
    .hold = amq_hold,
    .receiver_inspect = amq_receiver_inspect,
    .receiver_close = amq_receiver_close,
    .inspect_drain = amq_inspect_drain,
    .look = amq_look,
    .prepare = amq_prepare,
    .publisher_open = amq_publisher_open,
    .publish = amq_publish,
    .inspect = amq_inspect,
    .is_empty = amq_is_empty,
    .reach = amq_reach,
    .publisher_close = amq_publisher_close,
};
