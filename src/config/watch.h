/* config/watch.h: the settings of rules, alerts and notifiers. */
#pragma once
#include "base/lists.h"
#include "dlo/v1/replay_service.pb-c.h"
#include "letter/query/query.h"
#include "json/patch.h"

/* A rule's delay is longer by a random share, of at most this. */
#define RULE_JITTER 0.25

typedef enum {
    ACTION_REPLAY = 1,
    ACTION_DISCARD,
    ACTION_COMPENSATE,
} Action;

/* How a rule sends letters. A compensation has no backoff and no attempts of its own. */
typedef struct {
    int64_t after_us;
    double backoff;
    int64_t max_delay_us;
    int64_t attempts;
    int64_t max_age_us;
    bool undated;
    double rate;
    const char *patch_file;
    const char *fixer;
    const char *to;
    const char *broker;
    const char *webhook;
    TextList include;
} SendConfig;

typedef struct {
    const char *name;
    const char *match;
    SendConfig replay;
    SendConfig compensate;
    bool discard;

    Action action;
    const SendConfig *send; /* The one of the two that is set; NULL for a discard. */
    const Query *query;
    const char *patch;             /* The content of `patch_file`, or "". */
    const JsonPatch *parsed_patch; /* Or NULL. */
    Inclusion *inclusions;         /* The hazards that `include` names. */
    size_t inclusion_count;
    const char *actor;
    const char *place; /* Such as "dlo.yaml:9: rules[0]". */
} RuleConfig;

typedef struct {
    RuleConfig *items;
    size_t count;
} RuleList;

typedef enum {
    ALERT_NEW_CAUSE = 1,
    ALERT_REGRESSION,
    ALERT_RULE_EXHAUSTED,
    ALERT_JOB_PAUSED,
    ALERT_APPROVAL_NEEDED,
    ALERT_ARCHIVE_FAILED,
    /* The rest are conditions, which last. */
    ALERT_BACKLOG,
    ALERT_RATE,
    ALERT_DRAIN_DOWN,
} AlertKind;

typedef struct {
    const char *name;
    AlertKind on;
    const char *match;
    int64_t above;
    int64_t wait_us;
    int64_t repeat_us;
    TextList notify;

    const Query *query;
} AlertConfig;

typedef struct {
    AlertConfig *items;
    size_t count;
} AlertList;

typedef enum {
    NOTIFIER_WEBHOOK = 1,
    NOTIFIER_SLACK,
    NOTIFIER_DINGTALK,
    NOTIFIER_EMAIL,
} NotifierType;

typedef struct {
    const char *name;
    NotifierType type;
    const char *url; /* It may hold a secret. */
    const char *secret;
    OptionList headers;
    int64_t timeout_us;
    const char *from;
    TextList to;
    const char *user;
    const char *password;
    bool starttls;
    const char *ca_file;

    Bytes key; /* What `secret` stands for. */
} NotifierConfig;

typedef struct {
    NotifierConfig *items;
    size_t count;
} NotifierList;

/* A query for letters as they arrive: it has no terms for states, ids or times. */
MUST_USE bool arrival_query_parse(Arena *arena, const char *text, const BusinessKeys *keys,
                                  const Query **out, Error *err);
/* What timelines, jobs and the audit log call the rule. */
const char *rule_actor(Arena *arena, const char *name);
/* Before the rule acts on a letter whose message was replayed that often; without jitter. */
int64_t rule_delay_us(const RuleConfig *rule, uint32_t replay_count);

bool alert_is_on_event(const AlertConfig *alert);
/* As the config and the store's events spell it. */
const char *alert_kind_name(AlertKind kind);
/* Each gives NULL when nothing has that name. */
const RuleConfig *rule_named(const RuleList *rules, const char *name);
const NotifierConfig *notifier_named(const NotifierList *notifiers, const char *name);
