/* support/pulsar.h: what a Pulsar broker would send. */
#pragma once
#include "broker/pulsar/wire/frame.h"

/* A MESSAGE, and the entry that it holds. */
Bytes test_pulsar_frame(Arena *arena, const PulsarMetadata *metadata, Bytes payload);
Bytes test_pulsar_entry(Arena *arena, const PulsarMetadata *metadata, Bytes payload);
