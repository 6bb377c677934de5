/* search/export/rows.h: a page of an export as rows of chosen columns. */
#pragma once
#include "dlo/v1/archive_service.pb-c.h"
#include "search/page.h"

/* Sets the rows of the answer, and moves the page on. */
MUST_USE bool export_rows_fill(Reader *reader, Page *page, TextList names,
                               ExportLettersResponse *out, Error *err);
