/* broker/pulsar/drain/inspect.c: Pulsar keeps a message only for a subscription, or by a retention
 * policy. dlo subscribes seconds after a topic appears, but not while it is stopped. */
#include "broker/pulsar/drain/inspect.h"

#include "broker/pulsar/drain/choice.h"
#include "broker/pulsar/drain/drain.h"

bool pulsar_inspect_drain(const BrokerConfig *broker, const DrainConfig *drain,
                          G_GNUC_UNUSED const DrainMemory *memory, Arena *arena, QueueFacts *out,
                          Error *err)
{
    g_autoptr(PulsarCluster) cluster = NULL;
    PulsarPartitions partitions;
    if (!pulsar_cluster_open(broker, (PulsarListener){0}, &cluster, err))
        return false;
    if (!pulsar_drain_partitions(cluster, broker, drain, arena, &partitions, err)) {
        if (pulsar_cluster_is_sound(cluster))
            err->code = ERROR_CONFLICT;
        return false;
    }
    /* A client makes a dead-letter topic when it first needs it. */
    *out = (QueueFacts){
        .exists = partitions.count > 0 ? FACT_YES : FACT_UNKNOWN, .depth = -1, .consumers = -1};
    pulsar_warn_of_name(drain, arena, out);
    return true;
}
