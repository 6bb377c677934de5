/* replay/repair/fixer.h: an HTTP endpoint that repairs what a patch cannot. */
#pragma once
#include "net/http_client.h"
#include "replay/repair/repair.h"

/* Sends it the letter with `draft->repaired` as its message, and puts the answer in the draft.
 * Fails when the fixer is out of service. */
MUST_USE bool fixer_ask(HttpClient *http, const FixerConfig *fixer, const Letter *letter,
                        bool preview, Arena *arena, RepairResult *result, Error *err);
