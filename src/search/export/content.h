/* search/export/content.h: a page of an export as part of a file. */
#pragma once
#include "dlo/v1/archive_service.pb-c.h"
#include "search/page.h"

/* Puts `content` in place of the answer's letters, or of its rows of these columns. If they do not
 * all fit a page it changes nothing, and `*fitting` says how many do. */
MUST_USE bool export_write_content(Arena *arena, const ExportLettersRequest *request,
                                   TextList columns, ExportLettersResponse *out, size_t *fitting);
