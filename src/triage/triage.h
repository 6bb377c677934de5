/* triage/triage.h: an operator's changes to letters, a page at a time: discard, undo, confirm,
 * reopen, regroup, import, restore and erase. */
#pragma once
#include "dlo/v1/archive_service.pb-c.h"
#include "dlo/v1/replay_service.pb-c.h"
#include "search/page.h"
#include "store/archive/import.h"
#include "store/letters/triage.h"

/* The requests to discard, reopen and regroup have the same fields. */
typedef struct {
    const char *query;
    const char *note;
    bool dry_run;
    const char *cutoff;
    const char *page_token;
} TriageRequest;

typedef struct {
    uint64_t *count;
    uint64_t *unknown_count;
    const char **cutoff;
    const char **next_page_token;
    PassedOver ***passed_over;
    size_t *reason_count;
    /* NULL for a discard: no open letter is archived. */
    const char ***archived_months;
    size_t *month_count;
    const char **audit_id; /* Set if the page changed a letter. May be NULL. */
} TriageAnswer;

/* The cutoff is the time of the preview: "since:2h" then means what it meant, and letters that
 * came later are passed over. `*cutoff` must be unset. */
MUST_USE bool triage_open_page(Reader *reader, const TriageRequest *request, Page *page, Id *cutoff,
                               Error *err);
MUST_USE bool triage_change_state(Reader *reader, const TriageKind *kind, TriageRequest request,
                                  TriageAnswer answer, Error *err);
MUST_USE bool triage_undo_discard(Reader *reader, const UndoDiscardRequest *request,
                                  UndoDiscardResponse *out, Error *err);
MUST_USE bool triage_parse_value_file(Reader *reader, const ParseValueFileRequest *request,
                                      ParseValueFileResponse *out, Error *err);
MUST_USE bool triage_confirm_letters(Reader *reader, const ConfirmLettersRequest *request,
                                     ConfirmLettersResponse *out, Error *err);
MUST_USE bool triage_confirm_replays(Reader *reader, const ConfirmReplaysRequest *request,
                                     ConfirmReplaysResponse *out, Error *err);
MUST_USE bool triage_regroup(Reader *reader, const RegroupLettersRequest *request,
                             RegroupLettersResponse *out, Error *err);
MUST_USE bool triage_import(Reader *reader, const ImportLettersRequest *request,
                            ImportLettersResponse *out, Error *err);
/* For a request that has `lines`. */
MUST_USE bool triage_import_lines(Reader *reader, const ImportLettersRequest *request,
                                  ImportLettersResponse *out, Error *err);
MUST_USE bool triage_restore(Reader *reader, const RestoreLettersRequest *request,
                             RestoreLettersResponse *out, Error *err);
/* The archive's files still hold the letters until `out->run` is done. */
MUST_USE bool triage_erase(Reader *reader, const EraseLettersRequest *request,
                           EraseLettersResponse *out, Error *err);

enum {
    PASS_REASONS = PASS_REASON__PASS_REASON_GONE + 1
};
/* Unspecified for a letter that is to be changed. */
PassReason triage_pass_reason(const TriageKind *kind, const Letter *letter, Id cutoff);
/* `counts` has one for each reason. */
void triage_answer_passed_over(Arena *arena, const uint64_t *counts, TriageAnswer answer);

ImportOptions triage_import_options(const Reader *reader, Id audit_id, const char *action,
                                    const char *note);
/* Fills one of `results` for each letter. `options->audit_id` names the import. */
MUST_USE bool letters_import(const Archive *archive, const ImportOptions *options, Letter **letters,
                             size_t count, Arena *arena, ImportResult **results, Error *err);

MUST_USE bool triage_check_note(const char *field, const char *note, Error *err);
/* One audit entry covers all pages of a request, so its id is made from what they share. */
Id triage_audit_id(const Reader *reader, const Page *page, const char *action, const char *query);
