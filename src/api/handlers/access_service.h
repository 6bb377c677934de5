/* api/handlers/access_service.h: the handler of AccessService. */
#pragma once
#include "api/call.h"
#include "dlo/v1/access_service.pb-c.h"

MUST_USE bool handle_get_caller(Call *call, Error *err);
