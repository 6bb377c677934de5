/* broker/kafka/claims.c: finds each topic's owner from the group's offsets and members. */
#include "broker/kafka/claims.h"

#include "base/clock.h"
#include "broker/kafka/owner.h"
#include "broker/kafka/settings.h"
#include "broker/kafka/topics.h"

#include <string.h>

/* A member that was given partition 0 and has put no mark by now is not going to. */
#define CLAIM_TIMEOUT_US (30 * SECOND_US)

typedef struct {
    const char *topic;
    Owner owner;
    char store[40]; /* The last that its mark named. */
} Claim;

struct KafkaClaims {
    Arena *arena;
    KafkaClient *client;
    const DrainMemory *memory;
    const KafkaDrained *drained;
    const char *store;
    const char *group;
    const char *take_over_from;
    GHashTable *by_topic; /* Of Claim, for every topic ever seen. */
    GHashTable *foreign;  /* By KafkaDrain: the first of its claims that is another's. */
    bool is_pending;
    int64_t claiming_since_us; /* 0 unless a topic without a mark is subscribed to. */
};

KafkaClaims *kafka_claims_new(KafkaClient *client, const BrokerConfig *broker,
                              const DrainMemory *memory, const KafkaDrained *drained)
{
    Arena *arena = arena_new();
    KafkaClaims *claims = ARENA_NEW(arena, KafkaClaims, 1);
    *claims = (KafkaClaims){
        .arena = arena,
        .client = client,
        .memory = memory,
        .drained = drained,
        .foreign = g_hash_table_new(NULL, NULL),
        .store = id_format(arena, memory->store),
        .group = kafka_setting(arena, rd_kafka_conf(kafka_handle(client)), "group.id"),
        .take_over_from = kafka_take_over_from(broker),
        .by_topic = g_hash_table_new(g_str_hash, g_str_equal),
    };
    return claims;
}

void kafka_claims_free(KafkaClaims *claims)
{
    if (!claims)
        return;
    g_hash_table_unref(claims->by_topic);
    g_hash_table_unref(claims->foreign);
    arena_free(claims->arena);
}

static Claim *claim_of(KafkaClaims *claims, const char *topic)
{
    Claim *claim = g_hash_table_lookup(claims->by_topic, topic);
    if (!claim) {
        claim = ARENA_NEW(claims->arena, Claim, 1);
        claim->topic = arena_strdup(claims->arena, topic);
        g_hash_table_insert(claims->by_topic, (char *)claim->topic, claim);
    }
    return claim;
}

static void add_assignments(const rd_kafka_ConsumerGroupDescription_t *group, Partitions *all)
{
    for (size_t i = 0; i < rd_kafka_ConsumerGroupDescription_member_count(group); i++) {
        const Partitions *assigned =
            rd_kafka_MemberAssignment_partitions(rd_kafka_MemberDescription_assignment(
                rd_kafka_ConsumerGroupDescription_member(group, i)));
        for (int p = 0; assigned && p < assigned->cnt; p++)
            rd_kafka_topic_partition_list_add(all, assigned->elems[p].topic,
                                              assigned->elems[p].partition);
    }
}

/* What the group's members are reading. `*out` stays NULL while the group rebalances. */
static bool ask_for_assignments(KafkaClaims *claims, Partitions **out, Error *err)
{
    static const char doing[] = "asking for the group's members";
    rd_kafka_t *handle = kafka_handle(claims->client);
    g_autoptr(rd_kafka_queue_t) answers = rd_kafka_queue_new(handle);
    g_autoptr(rd_kafka_event_t) answer = NULL;
    rd_kafka_DescribeConsumerGroups(handle, &claims->group, 1, NULL, answers);
    if (!kafka_await(claims->client, answers, doing, &answer, err))
        return false;
    if (rd_kafka_event_error(answer))
        return kafka_fail(claims->client, rd_kafka_event_error(answer), doing, err);
    size_t count = 0;
    const rd_kafka_ConsumerGroupDescription_t **groups =
        rd_kafka_DescribeConsumerGroups_result_groups(
            rd_kafka_event_DescribeConsumerGroups_result(answer), &count);
    rd_kafka_resp_err_t code =
        count == 1 ? rd_kafka_error_code(rd_kafka_ConsumerGroupDescription_error(groups[0]))
                   : RD_KAFKA_RESP_ERR__BAD_MSG;
    if (code && code != RD_KAFKA_RESP_ERR_GROUP_ID_NOT_FOUND)
        return kafka_fail(claims->client, code, doing, err);
    rd_kafka_consumer_group_state_t state = rd_kafka_ConsumerGroupDescription_state(groups[0]);
    if (state != RD_KAFKA_CONSUMER_GROUP_STATE_PREPARING_REBALANCE &&
        state != RD_KAFKA_CONSUMER_GROUP_STATE_COMPLETING_REBALANCE) {
        *out = rd_kafka_topic_partition_list_new(0);
        add_assignments(groups[0], *out);
    }
    return true;
}

/* `first` is a topic's partition 0 among the `offsets`, and its others follow. */
static OwnerEvidence read_evidence(const KafkaClaims *claims, const Partitions *offsets,
                                   const Partition *first, Arena *arena)
{
    OwnerEvidence evidence = {0};
    for (const Partition *each = first;
         each < offsets->elems + offsets->cnt && g_str_equal(each->topic, first->topic); each++) {
        evidence.has_offsets |= each->offset > 0;
        if (!evidence.mark)
            evidence.mark = kafka_mark_of(each, arena);
    }
    const DrainMemory *memory = claims->memory;
    for (size_t i = 0; !evidence.mark && i < memory->past_drain_count; i++)
        evidence.was_drained |=
            kafka_drain_reads(&(DrainConfig){.from = memory->past_drains[i]}, first->topic);
    return evidence;
}

static bool judge_topics(KafkaClaims *claims, const Partitions *offsets, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Partitions) assignments = NULL;
    bool has_asked = false;
    g_hash_table_remove_all(claims->foreign);
    for (EACH_PARTITION(each, offsets)) {
        if (each->partition != 0)
            continue;
        Claim *claim = claim_of(claims, each->topic);
        OwnerEvidence evidence = read_evidence(claims, offsets, each, arena);
        evidence.previous = claim->owner;
        Owner owner = kafka_owner(evidence, claims->store, claims->take_over_from);
        if (owner == OWNER_UNDECIDED || owner == OWNER_OTHER_MEMBER) {
            if (!has_asked && !ask_for_assignments(claims, &assignments, err))
                return false;
            has_asked = true;
            if (assignments)
                evidence.has_member =
                    rd_kafka_topic_partition_list_find(assignments, each->topic, 0) ? FACT_YES
                                                                                    : FACT_NO;
            owner = kafka_owner(evidence, claims->store, claims->take_over_from);
        }
        claim->owner = owner;
        if (evidence.mark)
            g_strlcpy(claim->store, evidence.mark, sizeof claim->store);
        KafkaDrain *drain = kafka_drain_of(claims->drained, each->topic);
        if (kafka_owner_is_other(owner) && !g_hash_table_contains(claims->foreign, drain))
            g_hash_table_insert(claims->foreign, drain, claim);
    }
    return true;
}

/* Marks partition 0, which decides, where it lacks this store's mark. `assigned` is from before
 * `offsets` were read: Kafka refuses the commits of its earlier holders, so none has come since. */
static bool put_marks(KafkaClaims *claims, KafkaCommits *commits, const Partitions *assigned,
                      const Partitions *offsets, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Partitions) due = rd_kafka_topic_partition_list_new(0);
    g_autoptr(Partitions) marked = NULL;
    for (EACH_PARTITION(each, offsets)) {
        Owner owner = each->partition == 0 ? claim_of(claims, each->topic)->owner : OWNER_UNDECIDED;
        if ((owner == OWNER_WE || owner == OWNER_NOBODY) &&
            g_strcmp0(kafka_mark_of(each, arena), claims->store) != 0 &&
            rd_kafka_topic_partition_list_find(assigned, each->topic, 0))
            rd_kafka_topic_partition_list_add(due, each->topic, 0);
    }
    if (due->cnt == 0)
        return true;
    /* The mark needs an offset to go with: the one that there is, or else the log's start. */
    if (!kafka_ends(claims->client, due, RD_KAFKA_OFFSET_BEGINNING, &marked, err))
        return false;
    for (EACH_PARTITION(each, marked)) {
        int64_t reached = rd_kafka_topic_partition_list_find(offsets, each->topic, 0)->offset;
        each->offset = reached >= 0 ? reached : each->offset;
    }
    return kafka_commit(commits, marked, err);
}

/* A drain that is second for one topic claims no more: its pattern would take the new ones from the
 * drain that came first. */
static Partitions *choose(KafkaClaims *claims, const Partitions *offsets, bool *is_claiming)
{
    Partitions *chosen = rd_kafka_topic_partition_list_new(offsets->cnt);
    claims->is_pending = false;
    for (EACH_PARTITION(each, offsets)) {
        Claim *claim = claim_of(claims, each->topic);
        bool is_second =
            g_hash_table_contains(claims->foreign, kafka_drain_of(claims->drained, each->topic));
        if (is_second && claim->owner == OWNER_NOBODY)
            claim->owner = OWNER_UNDECIDED;
        *is_claiming |= claim->owner == OWNER_NOBODY;
        claims->is_pending |= !is_second && claim->owner != OWNER_WE;
        if (claim->owner == OWNER_WE || claim->owner == OWNER_NOBODY)
            rd_kafka_topic_partition_list_add(chosen, each->topic, each->partition);
    }
    return chosen;
}

bool kafka_claims_review(KafkaClaims *claims, KafkaCommits *commits, Partitions **out, Error *err)
{
    g_autoptr(Partitions) assigned = NULL;
    g_autoptr(Partitions) offsets = NULL;
    rd_kafka_resp_err_t code = rd_kafka_assignment(kafka_handle(claims->client), &assigned);
    if (code)
        return kafka_fail(claims->client, code, "reading the assignment", err);
    if (!kafka_committed(claims->client, claims->drained->all, &offsets, err) ||
        !judge_topics(claims, offsets, err))
        return false;
    bool is_claiming = false;
    g_autoptr(Partitions) chosen = choose(claims, offsets, &is_claiming);
    if (!put_marks(claims, commits, assigned, offsets, err))
        return false;
    if (!is_claiming || claims->claiming_since_us == 0)
        claims->claiming_since_us = is_claiming ? clock_steady_us() : 0;
    else if (clock_steady_us() - claims->claiming_since_us > CLAIM_TIMEOUT_US)
        return error_set(err, ERROR_UNAVAILABLE,
                         "group %s has not given dlo a new topic within 30s", claims->group);
    *out = g_steal_pointer(&chosen);
    return true;
}

bool kafka_claims_are_pending(const KafkaClaims *claims)
{
    return claims->is_pending;
}

bool kafka_claims_allow_reading(const KafkaClaims *claims)
{
    return claims->claiming_since_us == 0;
}

bool kafka_claims_own(const KafkaClaims *claims, const char *topic)
{
    const Claim *claim = g_hash_table_lookup(claims->by_topic, topic);
    return claim && claim->owner == OWNER_WE;
}

const char *kafka_claims_problem(const KafkaClaims *claims, const KafkaDrain *drain, Arena *arena)
{
    const Claim *claim = g_hash_table_lookup(claims->foreign, drain);
    if (!claim)
        return NULL;
    const char *reader = claim->owner == OWNER_OTHER_STORE ? "another installation of dlo"
                                                           : "another dlo, or another program,";
    const char *otherwise =
        claim->owner == OWNER_OTHER_MEMBER
            ? "stop it"
            : arena_printf(arena, "set the option take_over_from: %s",
                           claim->owner == OWNER_OTHER_STORE ? claim->store : OWNER_UNMARKED);
    return arena_printf(
        arena,
        "%s reads topic %.120s in group %.60s, so this store takes none of it: give "
        "this broker a group.id of its own in its options, or, if this store "
        "replaces that reader, %s",
        reader, claim->topic, claims->group, otherwise);
}
