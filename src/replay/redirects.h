/* replay/redirects.h: which of the config's redirects gives a letter its target. Pure. */
#pragma once
#include "letter/query/first_match.h"
#include "replay/route.h"

/* The index is into `config->redirects`. None applies where `chosen` has a queue or is a return. */
FirstMatch redirect_find(const Config *config, TargetOverride chosen, const Letter *letter);
/* `chosen`, with what it leaves open taken from a redirect. `broker` may be NULL or empty. */
TargetOverride redirect_override(TargetOverride chosen, const char *broker, const char *to);

/* Whether it is only as sure as the letter's origin. */
bool redirect_reads_origin(const RedirectConfig *redirect);
/* Whether letters must be loaded with their stack traces to be matched. */
bool redirects_read_traces(const Config *config);
/* Whether some letter that it matches could be sent to that broker. */
bool redirect_may_use(const RedirectConfig *redirect, const BrokerConfig *broker);
/* Refuses a target that dlo drains, or that `replay_to` allows on none of its brokers. */
MUST_USE bool redirects_check(const Config *config, Error *err);
