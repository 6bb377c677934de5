/* job/pace.h: how many letters a job may send now. Pure: the caller tells the time. */
#pragma once
#include "base/clock.h"
#include "dlo/v1/replay_service.pb-c.h"

/* Refuses what is out of range, and gives a copy with the defaults. `pace` may be NULL. */
MUST_USE bool pace_resolve(Arena *arena, const Pace *pace, Pace **out, Error *err);
MUST_USE bool rate_check(const char *field, double rate, Error *err);
/* From 0 to a year. */
MUST_USE bool span_read(const char *field, const Duration *span, int64_t *out_us, Error *err);
Duration *span_new(Arena *arena, int64_t length_us);
int64_t span_us(const Duration *span);

/* UINT64_MAX without a canary. */
uint64_t pace_step_size(const Pace *pace, int64_t step);
int64_t pace_estimate_us(const Pace *pace, uint64_t letters);

/* Zeroed at first. */
typedef struct {
    double earned; /* Letters that the rate has allowed and that were not sent yet. */
    int64_t updated_us;
} Pacer;

/* 0 while it must wait, and then `*wait_us` says how long. The rate may change between calls. */
uint64_t pacer_allowance(Pacer *pacer, double rate, int64_t now_us, int64_t *wait_us);
void pacer_spend(Pacer *pacer, uint64_t letters);
