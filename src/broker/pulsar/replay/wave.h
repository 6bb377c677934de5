/* broker/pulsar/replay/wave.h: messages that are sent together, and the receipts that they await.
 */
#pragma once
#include "broker/pulsar/replay/outgoing.h"
#include "broker/pulsar/replay/state.h"

/* Reasons go into `arena`. */
PulsarWave *pulsar_wave_new(Arena *arena);
/* Puts it on its producer's link. From then on it is in doubt, until its receipt comes. It fails a
 * publication that is too large. */
void pulsar_wave_add(PulsarWave *wave, Publication *publication, PulsarProducer *producer,
                     PulsarOutgoing outgoing);
bool pulsar_wave_is_full(const PulsarWave *wave);
/* For a SEND_RECEIPT or a SEND_ERROR. */
void pulsar_wave_hear(PulsarWave *wave, const PulsarLink *link, const PulsarCommand *command);
/* Sends, and waits for every answer. The wave is then empty. False when one did not come, or says
 * that the broker is in trouble. */
MUST_USE bool pulsar_wave_settle(PulsarWave *wave, PulsarCluster *cluster, Error *err);
