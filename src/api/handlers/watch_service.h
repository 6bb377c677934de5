/* api/handlers/watch_service.h: the methods of WatchService. */
#pragma once
#include "api/call.h"
#include "dlo/v1/watch_service.pb-c.h"

MUST_USE bool handle_list_rules(Call *call, Error *err);
MUST_USE bool handle_test_rules(Call *call, Error *err);
