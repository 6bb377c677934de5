/* job/approval.c: the limits, and telling people apart. */
#include "job/approval.h"

#include "base/clock.h"
#include "base/digest.h"

#include <inttypes.h>

bool approval_applies(const ApprovalPolicy *policy, bool is_erasure)
{
    return policy->has_above || (policy->sum.text && !is_erasure);
}

uint64_t approval_allowance(const ApprovalPolicy *policy, const Weight *recent)
{
    uint64_t above = (uint64_t)policy->above;
    return above - MIN(above, recent->letters);
}

static const char *with_recent(Arena *arena, const ApprovalPolicy *policy, const char *how_much)
{
    return arena_printf(arena, ", together with the %s that went without approval in the last %s",
                        how_much, duration_format(arena, policy->window_us));
}

static const char *reason_of_count(Arena *arena, const ApprovalPolicy *policy, const Weight *job,
                                   const Weight *recent)
{
    if (job->letters <= approval_allowance(policy, recent))
        return NULL;
    bool is_alone = job->letters > (uint64_t)policy->above;
    return arena_printf(
        arena, "its %" PRIu64 " %s above the limit of %" PRId64 "%s", job->letters,
        job->letters == 1 ? "letter is" : "letters are", policy->above,
        is_alone ? ""
                 : with_recent(arena, policy, arena_printf(arena, "%" PRIu64, recent->letters)));
}

static const char *reason_of_sum(Arena *arena, const ApprovalPolicy *policy, const Weight *job,
                                 const Weight *recent)
{
    const char *field = policy->sum.text;
    if (g_strcmp0(job->sum_field, field) != 0)
        return arena_printf(arena, "it was planned before the config had a limit for %s", field);
    ExactSum together = job->amount;
    sum_add(&together, &recent->amount);
    bool adds_nothing = sum_compare(&together, &recent->amount) == 0;
    if (!adds_nothing && sum_compare(&together, &policy->sum_limit) > 0) {
        bool is_alone = sum_compare(&job->amount, &policy->sum_limit) > 0;
        return arena_printf(
            arena, "its sum of %s, %s, is above the limit of %s%s", field,
            sum_format(arena, &job->amount), sum_format(arena, &policy->sum_limit),
            is_alone ? "" : with_recent(arena, policy, sum_format(arena, &recent->amount)));
    }
    if (job->unsummed > 0)
        return arena_printf(arena,
                            "dlo cannot tell what %s will be in %" PRIu64
                            " of its letters, so their sum may be above the limit of %s",
                            field, job->unsummed, sum_format(arena, &policy->sum_limit));
    return NULL;
}

const char *approval_reason(Arena *arena, const ApprovalPolicy *policy, bool is_erasure,
                            const Weight *job, const Weight *recent)
{
    const char *reason = policy->has_above ? reason_of_count(arena, policy, job, recent) : NULL;
    if (reason || is_erasure || !policy->sum.text || job->letters == 0)
        return reason;
    return reason_of_sum(arena, policy, job, recent);
}

Numbers person_keys(Arena *arena, const char *name, const char *subject)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    g_autofree char *plain = g_utf8_normalize(valid, -1, G_NORMALIZE_ALL);
    g_autofree char *folded = g_utf8_casefold(plain, -1);
    Numbers keys = {ARENA_NEW(arena, int64_t, 2), 1};
    keys.items[0] = digest_int64(DIGEST_OF(BYTES("name"), bytes_of_string(g_strstrip(folded))));
    if (subject && *subject)
        keys.items[keys.count++] =
            digest_int64(DIGEST_OF(BYTES("subject"), bytes_of_string(subject)));
    return keys;
}

bool person_is_among(Numbers person, Numbers people)
{
    for (size_t i = 0; i < person.count; i++)
        for (size_t j = 0; j < people.count; j++)
            if (person.items[i] == people.items[j])
                return true;
    return false;
}
