/* letter/body/formats.c: the table of formats. JSON is not in it: the others are turned into it. */
#include "letter/body/formats/formats.h"
#include "letter/body/avro/avro.h"
#include "letter/body/protobuf/protobuf.h"
#include "letter/body/xml/xml.h"

const BodyFormat *const body_formats[] = {
    &avro_format,    &protobuf_format, &cbor_format, &jms_map_format,
    &msgpack_format, &xml_format,      NULL,
};

const BodyFormat *body_format_named(const char *name)
{
    const BodyFormat *const *format = body_formats;
    while (*format && g_ascii_strcasecmp((*format)->name, name) != 0)
        format++;
    return *format;
}

const BodyFormat *body_format_of_type(const char *media_type)
{
    for (const BodyFormat *const *format = body_formats; *format; format++)
        for (const char *const *pattern = (*format)->media_types; *pattern; pattern++)
            if (bytes_match(bytes_of_string(media_type), *pattern))
                return *format;
    return NULL;
}

const BodyFormat *body_format_of_magic(Bytes bytes)
{
    const BodyFormat *const *format = body_formats;
    while (*format && !((*format)->has_magic && (*format)->has_magic(bytes)))
        format++;
    return *format;
}
