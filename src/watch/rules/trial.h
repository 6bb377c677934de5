/* watch/rules/trial.h: trying rules on stored letters, for `dlo rules test`. */
#pragma once
#include "dlo/v1/watch_service.pb-c.h"
#include "search/reader.h"

/* `rules` are the request's, or else the config's. */
MUST_USE bool rules_try(Reader *reader, const TestRulesRequest *request, Rule *const *rules,
                        size_t count, TestRulesResponse *out, Error *err);
