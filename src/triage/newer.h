/* triage/newer.h: the newer letters that a query's messages became, where the query misses them. */
#pragma once
#include "search/reader.h"

/* For each of `letters` that died again or was drained again, the next letter of its message,
 * unless `query` matches that one too. They are as narrow as a search gives them. */
MUST_USE bool newer_letters_outside(Reader *reader, const Query *query, Found letters, Arena *arena,
                                    Found *out, Error *err);
