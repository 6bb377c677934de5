/* broker/pulsar/drain/assembly.h: joins the chunks of one partition, in bounded memory, and decides
 * when what looks damaged is damaged. Pure.
 *
 * A wrong checksum may come from the network, and a missing chunk may have gone to another replica.
 * So the first time, the entry is dropped without an acknowledgement and the partition is read
 * again. Only if it comes the same way twice does it go on, with its defect. */
#pragma once
#include "broker/pulsar/drain/parcel.h"

enum {
    /* For the unfinished messages of all assemblies that share one count. */
    PULSAR_CHUNK_BYTES_MAX = PULSAR_PAYLOAD_BYTES_MAX + (16 << 20)
};

typedef struct PulsarAssembly PulsarAssembly;

/* `reserved_bytes` is that count. Without `can_reread` it takes damage at first sight. */
PulsarAssembly *pulsar_assembly_new(size_t *reserved_bytes, bool can_reread);
void pulsar_assembly_free(PulsarAssembly *assembly);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PulsarAssembly, pulsar_assembly_free)

/* Takes the parcel. Those that are ready to be unpacked go to the tail of `ready`. */
void pulsar_assembly_add(PulsarAssembly *assembly, PulsarParcel *parcel, int64_t now_us,
                         GQueue *ready);
/* Gives up on messages whose latest chunk came before that time. */
void pulsar_assembly_expire(PulsarAssembly *assembly, int64_t before_us, GQueue *ready);

/* It has dropped an entry, and drops all further ones until it is restarted. */
bool pulsar_assembly_is_stopped(const PulsarAssembly *assembly);
/* It is stopped, and has the memory to get further next time. */
bool pulsar_assembly_wants_restart(const PulsarAssembly *assembly);
/* Before all that was not acknowledged is delivered again, for whatever reason. */
void pulsar_assembly_restart(PulsarAssembly *assembly);
