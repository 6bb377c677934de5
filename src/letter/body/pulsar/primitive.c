/* letter/body/pulsar/primitive.c: all are big-endian, as Java's schemas write them. */
#include "letter/body/pulsar/primitive.h"

#include "letter/body/scalars.h"

#include <string.h>

#define TYPE(name) PULSAR_SCHEMA_TYPE__PULSAR_SCHEMA_TYPE_##name

typedef struct {
    PulsarSchemaType type;
    size_t size;
} Primitive;

static const Primitive primitives[] = {
    {TYPE(BOOLEAN), 1},    {TYPE(INT8), 1},
    {TYPE(INT16), 2},      {TYPE(INT32), 4},
    {TYPE(INT64), 8},      {TYPE(FLOAT), 4},
    {TYPE(DOUBLE), 8},     {TYPE(DATE), 8},
    {TYPE(TIME), 8},       {TYPE(TIMESTAMP), 8},
    {TYPE(INSTANT), 12},   {TYPE(LOCAL_DATE), 8},
    {TYPE(LOCAL_TIME), 8}, {TYPE(LOCAL_DATE_TIME), 16},
};

const void *pulsar_primitive_of(PulsarSchemaType type)
{
    for (size_t i = 0; i < G_N_ELEMENTS(primitives); i++)
        if (primitives[i].type == type)
            return &primitives[i];
    return NULL;
}

/* Of at most eight bytes. */
static int64_t number_in(Bytes bytes)
{
    uint64_t bits = bytes.len > 0 && bytes.data[0] > INT8_MAX ? UINT64_MAX : 0;
    for (size_t i = 0; i < bytes.len; i++)
        bits = bits << 8 | bytes.data[i];
    return (int64_t)bits;
}

static bool put_real(BodyWriter *out, int64_t bits, bool is_double)
{
    double wide;
    float narrow;
    int32_t narrow_bits = (int32_t)bits;
    memcpy(&wide, &bits, sizeof wide);
    memcpy(&narrow, &narrow_bits, sizeof narrow);
    return is_double ? body_put_double(out, wide) : body_put_float(out, narrow);
}

static bool put_millis(BodyWriter *out, int64_t millis)
{
    int64_t rest = (millis % 1000 + 1000) % 1000;
    BodyTime time = {millis / 1000 - (millis % 1000 < 0), (uint32_t)rest * 1000000};
    return body_put_time(out, time, TIME_INSTANT);
}

static bool refuse_time(BodyWriter *out)
{
    return error_set(out->err, ERROR_INVALID, "it is no time");
}

static bool put_local(BodyWriter *out, int64_t days, int64_t nanos, TimeForm form)
{
    if (days < INT32_MIN || days > INT32_MAX || nanos < 0 || nanos / SECOND_NS >= DAY_S)
        return refuse_time(out);
    return body_put_time(
        out, (BodyTime){days * DAY_S + nanos / SECOND_NS, (uint32_t)(nanos % SECOND_NS)}, form);
}

static bool read_primitive(const BodyInput *input, BodyWriter *out)
{
    const Primitive *primitive = input->schema;
    if (input->bytes.len != primitive->size)
        return error_set(out->err, ERROR_INVALID, "it has %zu bytes, and its type has %zu",
                         input->bytes.len, primitive->size);
    int64_t first = number_in(bytes_slice(input->bytes, 0, sizeof first));
    int64_t second = number_in(bytes_slice(input->bytes, sizeof first, input->bytes.len));
    switch (primitive->type) {
    case TYPE(BOOLEAN):
        return body_put_bool(out, first != 0);
    case TYPE(FLOAT):
    case TYPE(DOUBLE):
        return put_real(out, first, primitive->type == TYPE(DOUBLE));
    case TYPE(DATE):
    case TYPE(TIME):
    case TYPE(TIMESTAMP):
        return put_millis(out, first);
    case TYPE(INSTANT):
        return second >= 0 && second < SECOND_NS
                   ? body_put_time(out, (BodyTime){first, (uint32_t)second}, TIME_INSTANT)
                   : refuse_time(out);
    case TYPE(LOCAL_DATE):
        return put_local(out, first, 0, TIME_DATE);
    case TYPE(LOCAL_TIME):
        return put_local(out, 0, first, TIME_OF_DAY);
    case TYPE(LOCAL_DATE_TIME):
        return put_local(out, first, second, TIME_LOCAL);
    default:
        return body_put_int(out, first);
    }
}

static bool write_primitive(G_GNUC_UNUSED const BodyInput *input,
                            G_GNUC_UNUSED const BodyNode *root, G_GNUC_UNUSED GString *out,
                            Error *err)
{
    return error_set(err, ERROR_INVALID, "a Pulsar primitive has no fields to patch: use a fixer");
}

const BodyFormat pulsar_primitive_format = {
    .name = "pulsar-primitive",
    .read = read_primitive,
    .write = write_primitive,
};
