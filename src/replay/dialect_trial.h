/* replay/dialect_trial.h: what the dialects would read from stored letters, a page at a time. */
#pragma once
#include "dlo/v1/dialect_service.pb-c.h"
#include "search/reader.h"

MUST_USE bool dialects_try(Reader *reader, const TestDialectsRequest *request,
                           TestDialectsResponse *out, Error *err);
