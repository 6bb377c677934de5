/* triage/audit.c: the note and the id of a change's audit entry. */
#include "triage/triage.h"

#include "base/digest.h"

#include <string.h>

enum {
    NOTE_BYTES_MAX = 1024
};

bool triage_check_note(const char *field, const char *note, Error *err)
{
    return strlen(note) <= NOTE_BYTES_MAX ||
           error_set(err, ERROR_INVALID, "%s is longer than the limit of %d bytes", field,
                     NOTE_BYTES_MAX);
}

Id triage_audit_id(const Reader *reader, const Page *page, const char *action, const char *query)
{
    Digest request = DIGEST_OF(bytes_of_string(action), bytes_of_string(reader->caller.actor),
                               bytes_of_string(query));
    Id id = id_new(page->now_us);
    id.bytes[8] = 0x80;
    memcpy(id.bytes + 9, request.bytes, sizeof id.bytes - 9);
    return id;
}
