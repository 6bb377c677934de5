/* report.c: the request is protobuf, and libcurl gives it a deadline and posts it. */
#include "report.h"

#include "dlo/v1/dead_letter_service.pb-c.h"
#include "dlo/v1/replay_service.pb-c.h"

#include <curl/curl.h>

enum {
    ATTEMPTS = 5,
    DEADLINE_S = 10
};

/* `pool` frees all that one report allocated. */
static void *keep(GPtrArray *pool, void *memory)
{
    g_ptr_array_add(pool, memory);
    return memory;
}

static char *text_of(GPtrArray *pool, amqp_bytes_t bytes)
{
    return keep(pool, g_utf8_make_valid(bytes.len ? bytes.bytes : "", (gssize)bytes.len));
}

#define SET(KIND, field, to)                                                                       \
    (header->value_case = DLO__V1__HEADER__VALUE_##KIND, header->field = to)

/* The members of a table or an array follow it, one level deeper. */
static void add_header(GPtrArray *pool, GPtrArray *headers, amqp_table_entry_t entry,
                       uint32_t depth)
{
    Dlo__V1__Header *header = keep(pool, g_new(Dlo__V1__Header, 1));
    dlo__v1__header__init(header);
    header->name = text_of(pool, entry.key);
    header->depth = depth;
    g_ptr_array_add(headers, header);
    __auto_type v = entry.value.value;
    Dlo__V1__Decimal *decimal;
    // clang-format off
    switch (entry.value.kind) {
    case AMQP_FIELD_KIND_BOOLEAN: SET(BOOLEAN, boolean, v.boolean); break;
    case AMQP_FIELD_KIND_I8: SET(INT8, int8, v.i8); break;
    case AMQP_FIELD_KIND_U8: SET(UINT8, uint8, v.u8); break;
    case AMQP_FIELD_KIND_I16: SET(INT16, int16, v.i16); break;
    case AMQP_FIELD_KIND_U16: SET(UINT16, uint16, v.u16); break;
    case AMQP_FIELD_KIND_I32: SET(INT32, int32, v.i32); break;
    case AMQP_FIELD_KIND_U32: SET(UINT32, uint32, v.u32); break;
    case AMQP_FIELD_KIND_I64: SET(INT64, int64, v.i64); break;
    case AMQP_FIELD_KIND_U64: SET(UINT64, uint64, v.u64); break;
    case AMQP_FIELD_KIND_F32: SET(FLOAT_BITS, float_bits, v.u32); break;
    case AMQP_FIELD_KIND_F64: SET(DOUBLE_BITS, double_bits, v.u64); break;
    case AMQP_FIELD_KIND_TIMESTAMP: SET(TIMESTAMP, timestamp, v.u64); break;
    // clang-format on
    case AMQP_FIELD_KIND_DECIMAL:
        decimal = SET(DECIMAL, decimal, keep(pool, g_new(Dlo__V1__Decimal, 1)));
        dlo__v1__decimal__init(decimal);
        decimal->scale = v.decimal.decimals;
        decimal->digits = v.decimal.value;
        break;
    case AMQP_FIELD_KIND_UTF8:
    case AMQP_FIELD_KIND_BYTES:
        if (entry.value.kind == AMQP_FIELD_KIND_UTF8 &&
            g_utf8_validate_len(v.bytes.bytes, v.bytes.len, NULL))
            SET(TEXT, text, text_of(pool, v.bytes));
        else
            SET(BYTES, bytes, ((ProtobufCBinaryData){v.bytes.len, v.bytes.bytes}));
        break;
    case AMQP_FIELD_KIND_TABLE:
        SET(CONTAINER, container, DLO__V1__CONTAINER__CONTAINER_TABLE);
        for (int i = 0; i < v.table.num_entries; i++)
            add_header(pool, headers, v.table.entries[i], depth + 1);
        break;
    case AMQP_FIELD_KIND_ARRAY:
        SET(CONTAINER, container, DLO__V1__CONTAINER__CONTAINER_ARRAY);
        for (int i = 0; i < v.array.num_entries; i++)
            add_header(pool, headers, (amqp_table_entry_t){.value = v.array.entries[i]}, depth + 1);
        break;
    }
}

/* A redelivery repeats it. A replay that fails again, or a message with no id, has a new one. */
static char *idempotency_key(const Dlo__V1__Message *message)
{
    if (message->id[0] == '\0')
        return g_uuid_string_random();
    const char *replay = "";
    for (size_t i = 0; i < message->n_headers; i++)
        if (g_str_equal(message->headers[i]->name, "x-dlo-replay") &&
            message->headers[i]->value_case == DLO__V1__HEADER__VALUE_TEXT)
            replay = message->headers[i]->text;
    g_autofree char *hash =
        g_compute_checksum_for_data(G_CHECKSUM_SHA256, message->body.data, message->body.len);
    return g_strdup_printf("%s/%s/%s", message->id, replay, hash);
}

static bool post(const char *method, const ProtobufCMessage *request, int attempts)
{
    g_autofree uint8_t *body = g_malloc(protobuf_c_message_get_packed_size(request));
    size_t size = protobuf_c_message_pack(request, body);
    g_autofree char *url = g_strconcat(g_getenv("DLO_URL"), "/dlo.v1.", method, NULL);
    struct curl_slist *headers = curl_slist_append(NULL, "Content-Type: application/proto");
    CURL *curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, g_getenv("DLO_TOKEN"));
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE, (long)size);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)DEADLINE_S);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, stderr);
    long status;
    for (int attempt = 1;; attempt++) {
        status = 0;
        if (curl_easy_perform(curl) == CURLE_OK)
            curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
        bool passing = status == 0 || status == 429 || status == 503 || status == 504;
        if (!passing || attempt == attempts)
            break;
        g_usleep(250000UL << attempt);
    }
    curl_easy_cleanup(curl);
    curl_slist_free_all(headers);
    return status == 200;
}

#define PROPERTY(NAME, field)                                                                      \
    text_of(pool, sent->_flags &AMQP_BASIC_##NAME##_FLAG ? sent->field : amqp_empty_bytes)

bool report(char *queue, const amqp_envelope_t *delivery, const GError *error)
{
    g_autoptr(GPtrArray) pool = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) headers = g_ptr_array_new();
    const amqp_basic_properties_t *sent = &delivery->message.properties;
    for (int i = 0; (sent->_flags & AMQP_BASIC_HEADERS_FLAG) && i < sent->headers.num_entries; i++)
        add_header(pool, headers, sent->headers.entries[i], 0);

    Dlo__V1__Message message = DLO__V1__MESSAGE__INIT;
    message.id = PROPERTY(MESSAGE_ID, message_id);
    message.correlation_id = PROPERTY(CORRELATION_ID, correlation_id);
    message.reply_to = PROPERTY(REPLY_TO, reply_to);
    message.type = PROPERTY(TYPE, type);
    message.content_type = PROPERTY(CONTENT_TYPE, content_type);
    message.content_encoding = PROPERTY(CONTENT_ENCODING, content_encoding);
    message.body_value_case = DLO__V1__MESSAGE__BODY_VALUE_BODY;
    message.body = (ProtobufCBinaryData){delivery->message.body.len, delivery->message.body.bytes};
    message.headers = (Dlo__V1__Header **)headers->pdata;
    message.n_headers = headers->len;

    Dlo__V1__Origin origin = DLO__V1__ORIGIN__INIT;
    origin.queue = queue;
    origin.exchange = text_of(pool, delivery->exchange);
    origin.routing_key = text_of(pool, delivery->routing_key);

    Dlo__V1__Failure failure = DLO__V1__FAILURE__INIT;
    failure.reason = DLO__V1__REASON__REASON_ERROR;
    failure.type = keep(pool, g_strdup(g_quark_to_string(error->domain)));
    failure.text = keep(pool, g_utf8_make_valid(error->message, -1));

    Dlo__V1__Letter letter = DLO__V1__LETTER__INIT;
    letter.origin = &origin;
    letter.message = &message;
    letter.failure = &failure;

    Dlo__V1__ReportDeadLetterRequest request = DLO__V1__REPORT_DEAD_LETTER_REQUEST__INIT;
    request.idempotency_key = keep(pool, idempotency_key(&message));
    request.letter = &letter;
    return post("DeadLetterService/ReportDeadLetter", &request.base, ATTEMPTS);
}

void confirm(const amqp_envelope_t *delivery)
{
    const amqp_basic_properties_t *sent = &delivery->message.properties;
    g_autoptr(GPtrArray) pool = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; (sent->_flags & AMQP_BASIC_HEADERS_FLAG) && i < sent->headers.num_entries;
         i++) {
        amqp_table_entry_t header = sent->headers.entries[i];
        if (header.value.kind != AMQP_FIELD_KIND_UTF8 ||
            !g_str_equal(text_of(pool, header.key), "x-dlo-replay"))
            continue;
        char *mark = text_of(pool, header.value.value.bytes);
        Dlo__V1__ConfirmReplaysRequest request = DLO__V1__CONFIRM_REPLAYS_REQUEST__INIT;
        request.marks = &mark;
        request.n_marks = 1;
        if (!post("ReplayService/ConfirmReplays", &request.base, 1))
            g_printerr("not confirmed: %s\n", mark);
    }
}
