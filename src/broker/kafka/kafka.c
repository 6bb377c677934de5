/* broker/kafka/kafka.c: the driver's table of functions. */
#include "broker/kafka/kafka.h"

#include "broker/kafka/look.h"
#include "broker/kafka/prepare.h"
#include "broker/kafka/publisher.h"
#include "broker/kafka/receiver.h"
#include "broker/kafka/record.h"
#include "broker/kafka/settings.h"
#include "broker/kafka/topics.h"
#include "letter/replay_mark.h"

static bool check_config(const BrokerConfig *broker, Error *err)
{
    g_autoptr(rd_kafka_conf_t) conf = NULL;
    if (!kafka_settings(broker, RD_KAFKA_CONSUMER, &conf, err))
        return false;
    for (size_t i = 0; i < broker->drains.count; i++)
        if (!kafka_drain_check(&broker->drains.items[i], err))
            return false;
    return true;
}

const BrokerDriver kafka_driver = {
    .name = "kafka",
    .schemes = {"kafka"},
    .ports = {9092},
    .replay_header = REPLAY_HEADER,
    .copy_header = COPY_HEADER,
    .for_header = FOR_HEADER,
    .return_header = RETURN_HEADER,
    .ordered_by_offset = true,
    .kind = BROKER_KAFKA,
    .check_config = check_config,
    .drain_reads = kafka_drain_reads,
    .interpret = kafka_interpret,
    .receiver_open = kafka_receiver_open,
    .drains_per_receiver = KAFKA_DRAINS_PER_RECEIVER,
    .subscribe = kafka_subscribe,
    .receive = kafka_receive,
    .ack = kafka_ack,
    .hold = kafka_hold,
    .receiver_inspect = kafka_receiver_inspect,
    .receiver_close = kafka_receiver_close,
    .look = kafka_look,
    .prepare = kafka_prepare,
    .publisher_open = kafka_publisher_open,
    .publish = kafka_publish,
    .inspect = kafka_inspect,
    .reach = kafka_reach,
    .follow_pointer = kafka_publisher_follow_pointer,
    .inspect_drain = kafka_inspect_drain,
    .publisher_close = kafka_publisher_close,
};
