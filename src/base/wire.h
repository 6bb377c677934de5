/* base/wire.h: reading and writing binary formats. Numbers are big-endian unless a name says
 * otherwise. */
#pragma once
#include "base/bytes.h"

#define WIRE_ABSENT ((Bytes){0, NULL})

/* A read past the end sets `failed`, and it and every later one give zero or nothing. So a caller
 * reads a whole structure and checks once. What is read points into the input. */
typedef struct {
    Bytes rest;
    bool failed;
} WireReader;

Bytes wire_read(WireReader *in, size_t size);
uint64_t wire_read_number(WireReader *in, size_t width);
uint64_t wire_read_little_endian(WireReader *in, size_t width);
/* After a length of `width` bytes. */
Bytes wire_read_sized(WireReader *in, size_t width);
/* What was read since the reader stood at `start`. */
Bytes wire_read_since(const WireReader *in, WireReader start);

void wire_put(GString *out, Bytes bytes);
void wire_put_number(GString *out, size_t width, uint64_t number);
void wire_put_little_endian(GString *out, size_t width, uint64_t number);
/* Between these two comes what a length of four bytes is to count. */
size_t wire_begin_sized(GString *out);
void wire_end_sized(GString *out, size_t begin);
/* Overwrites a number that was put earlier. */
void wire_set_number(GString *out, size_t at, size_t width, uint64_t number);
