/* broker/pulsar/pulsar.c: the driver's table, and the check of its config. */
#include "broker/pulsar/pulsar.h"

#include "broker/pulsar/settings.h"
#include "letter/replay_mark.h"

static bool check_config(const BrokerConfig *broker, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    PulsarSettings settings;
    return pulsar_settings_read(arena, broker, &settings, err);
}

const BrokerDriver pulsar_driver = {
    .name = "pulsar",
    .schemes = {"pulsar", "pulsar+ssl"},
    .ports = {PULSAR_PORT, PULSAR_TLS_PORT},
    .replay_header = REPLAY_HEADER,
    .copy_header = COPY_HEADER,
    .for_header = FOR_HEADER,
    .return_header = RETURN_HEADER,
    .check_config = check_config,
};
