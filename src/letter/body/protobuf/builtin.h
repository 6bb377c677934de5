/* letter/body/protobuf/builtin.h: the types that every schema may use without bringing them. */
#pragma once
#include "letter/body/protobuf/types.h"

/* Made on first use, and then constant. Any thread may call it. */
const ProtobufSchema *protobuf_builtin(void);
