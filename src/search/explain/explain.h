/* search/explain/explain.h: what a query's letters share and others do not. */
#pragma once
#include "dlo/v1/explain_service.pb-c.h"
#include "search/reader.h"

MUST_USE bool search_explain(Reader *reader, const ExplainLettersRequest *request,
                             ExplainLettersResponse *out, Error *err);
