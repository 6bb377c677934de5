/* broker/receiver.c: what the receivers of all drivers do alike. */
#include "broker/receiver.h"

#include "base/clock.h"

#define QUESTION_GAP_US (40 * MILLISECOND_US)

void batch_add(Arena *arena, Batch *batch, Arrival arrival, Ticket ticket)
{
    batch->tickets = arena_grow(arena, batch->tickets, batch->count, sizeof ticket);
    batch->tickets[batch->count] = ticket;
    ARENA_APPEND(arena, batch->arrivals, batch->count, arrival);
}

bool subscription_is_lost(const Subscription *subscription)
{
    return subscription->state == SUBSCRIPTION_FAILING ||
           subscription->state == SUBSCRIPTION_FAILED;
}

void subscription_fail(Subscription *subscription, const Error *why)
{
    if (subscription->state != SUBSCRIPTION_FAILED)
        subscription->failure = *why;
    subscription->state = SUBSCRIPTION_FAILED;
}

void subscription_fail_with(Subscription *subscription, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    Error why;
    error_set(&why, ERROR_UNAVAILABLE, "%s", text);
    subscription_fail(subscription, &why);
}

Interpreter subscription_interpreter(const Subscription *subscription, const Receiver *receiver)
{
    Interpreter interpreter = receiver->interpreter;
    interpreter.known_origin = subscription->drain.origin;
    interpreter.origin_is_guess = subscription->drain.origin_is_guess;
    return interpreter;
}

int64_t receiver_next_question_us(size_t subscription_count)
{
    int32_t round_us = (int32_t)((int64_t)subscription_count * QUESTION_GAP_US);
    /* At random, so that drains which began together do not go on asking together. */
    return clock_steady_us() +
           MAX(SECOND_US, g_random_int_range(round_us / 2, round_us * 3 / 2 + 1));
}
