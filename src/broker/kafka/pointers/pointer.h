/* broker/kafka/pointers/pointer.h: a dead letter that names its record, and is no whole copy of it.
 * The record is fetched as the letter is drained: before retention takes it, and so that searches
 * and erasures see it. */
#pragma once
#include "broker/dialects/dialect.h"
#include "broker/kafka/pointers/fetcher.h"

/* Does nothing to any other letter. One whose record cannot be had keeps what it came with, or has
 * no message, and `source.defect` says why. It fails only when asking again may help. */
MUST_USE bool kafka_follow_pointer(KafkaFetcher *fetcher, DialectSet dialects, Arena *arena,
                                   Letter *letter, Error *err);
