/* api/http/console.h: the console's files, which the build embeds from console/dist. */
#pragma once
#include "api/http/reply.h"
#include "api/port.h"

HttpReply console_get_page(const PortContext *context, Arena *arena, const char *path);
HttpReply console_get_asset(const PortContext *context, Arena *arena, const char *path);
