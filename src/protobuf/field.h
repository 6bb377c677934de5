/* protobuf/field.h: the values of any field of any message, found through its descriptor. */
#pragma once
#include "protobuf/proto.h"

/* The size of one value in the generated struct. */
size_t proto_field_size(const ProtobufCFieldDescriptor *field);
bool proto_field_is_map(const ProtobufCFieldDescriptor *field);
bool proto_field_is_oneof(const ProtobufCFieldDescriptor *field);

/* How many values the field has, and where they begin: none when it is unset, one, or a list. */
size_t proto_field_values(const void *message, const ProtobufCFieldDescriptor *field,
                          char **values);
/* Whether it would be sent: proto3 leaves out what is empty or zero, except in a oneof. */
bool proto_field_is_set(const void *message, const ProtobufCFieldDescriptor *field);
/* Room for the field's value, or for one more in a list that only this function has grown. */
void *proto_field_add(Arena *arena, void *message, const ProtobufCFieldDescriptor *field);
/* Makes the field unset, empty or zero. */
void proto_field_clear(void *message, const ProtobufCFieldDescriptor *field);
