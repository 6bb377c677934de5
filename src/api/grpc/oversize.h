/* api/grpc/oversize.h: refusing a message by the size that it announces, before it is taken in. */
#pragma once
#include <grpc/grpc.h>

/* For the whole process. Until it is set there is no limit, as the command line needs. */
void oversize_set_limit(size_t limit_bytes);
/* The size that the caller gave the message, also when only a stub of it was kept. */
size_t oversize_message_size(const grpc_byte_buffer *message);
