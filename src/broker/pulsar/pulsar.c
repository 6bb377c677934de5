/* broker/pulsar/pulsar.c: the driver's table, and the check of its config. */
#include "broker/pulsar/pulsar.h"

#include "broker/pulsar/dialects.h"
#include "broker/pulsar/drain/choice.h"
#include "broker/pulsar/drain/inspect.h"
#include "broker/pulsar/look.h"
#include "broker/pulsar/receiver.h"
#include "broker/pulsar/replay/prepare.h"
#include "broker/pulsar/replay/publisher.h"
#include "broker/pulsar/settings.h"
#include "letter/replay_mark.h"

static bool check_config(const BrokerConfig *broker, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    PulsarSettings settings;
    return pulsar_settings_read(arena, broker, &settings, err) && pulsar_drains_check(broker, err);
}

const BrokerDriver pulsar_driver = {
    .name = "pulsar",
    .schemes = {"pulsar", "pulsar+ssl"},
    .ports = {PULSAR_PORT, PULSAR_TLS_PORT},
    .replay_header = REPLAY_HEADER,
    .copy_header = COPY_HEADER,
    .for_header = FOR_HEADER,
    .return_header = RETURN_HEADER,
    .ordered_by_offset = true,
    .kind = BROKER_PULSAR,
    .name_origin = pulsar_name_origin,
    .complete_report = pulsar_complete_report,
    .interpret = pulsar_interpret,
    .prepare = pulsar_prepare,
    .publisher_open = pulsar_publisher_open,
    .publish = pulsar_publish,
    .inspect = pulsar_inspect,
    .reach = pulsar_reach,
    .limits = pulsar_limits,
    .publisher_close = pulsar_publisher_close,
    .check_config = check_config,
    .drain_reads = pulsar_drain_reads,
    .receiver_open = pulsar_receiver_open,
    .drains_per_receiver = PULSAR_DRAINS_PER_RECEIVER,
    .subscribe = pulsar_subscribe,
    .finish = pulsar_finish,
    .unsubscribe = pulsar_unsubscribe,
    .receive = pulsar_receive,
    .ack = pulsar_ack,
    .hold = pulsar_hold,
    .receiver_inspect = pulsar_receiver_inspect,
    .receiver_close = pulsar_receiver_close,
    .inspect_drain = pulsar_inspect_drain,
    .look = pulsar_look,
};
