/* api/handlers/trend_service.h: the methods of TrendService. */
#pragma once
#include "api/call.h"
#include "dlo/v1/trend_service.pb-c.h"

bool handle_get_trends(Call *call, Error *err);
