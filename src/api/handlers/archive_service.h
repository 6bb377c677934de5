/* api/handlers/archive_service.h: the handlers of ArchiveService. */
#pragma once
#include "api/call.h"
#include "archive/archive.h"

/* The archive, with a connection that the caller releases. */
MUST_USE bool call_open_archive(Call *call, Db **db, Archive *out, Error *err);

MUST_USE bool handle_list_archived_months(Call *call, Error *err);
MUST_USE bool handle_run_archive(Call *call, Error *err);
MUST_USE bool handle_get_archive_run(Call *call, Error *err);
MUST_USE bool handle_verify_archive(Call *call, Error *err);
MUST_USE bool handle_search_archive(Call *call, Error *err);

MUST_USE bool handle_restore_letters(Call *call, Error *err);
MUST_USE bool handle_export_letters(Call *call, Error *err);
MUST_USE bool handle_import_letters(Call *call, Error *err);
MUST_USE bool handle_erase_letters(Call *call, Error *err);
