/* api/handlers/status_service.h: the methods of StatusService. */
#pragma once
#include "api/call.h"
#include "dlo/v1/status_service.pb-c.h"

bool handle_list_drains(Call *call, Error *err);
