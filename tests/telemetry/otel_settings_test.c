/* telemetry/otel_settings_test.c: OpenTelemetry's variables, as its specification has them. */
#include "base/clock.h"
#include "support/test.h"
#include "telemetry/otel_settings.h"

#include <string.h>

#define ENDPOINT "OTEL_EXPORTER_OTLP_ENDPOINT=http://collector:4318"
#define URL "http://collector:4318/v1/traces"
#define READ(...) otel_settings_read(*state, (char *[]){ENDPOINT, __VA_ARGS__, NULL})

static void where_spans_go_and_what_is_warned_of(void **state)
{
    struct {
        char *variables[4];
        const char *url;
        const char *warning; /* How it starts. */
    } rows[] = {
        {{NULL}, NULL, NULL},
        {{"OTEL_EXPORTER_OTLP_ENDPOINT=", "OTEL_EXPORTER_OTLP_PROTOCOL=grpc"}, NULL, NULL},
        {{ENDPOINT}, URL, NULL},
        {{ENDPOINT "/own/"}, "http://collector:4318/own/v1/traces", NULL},
        {{ENDPOINT, "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=http://other"}, "http://other", NULL},
        {{"OTEL_TRACES_EXPORTER=otlp"}, "http://localhost:4318/v1/traces", NULL},
        {{ENDPOINT, "OTEL_SDK_DISABLED=true"}, NULL, NULL},
        {{ENDPOINT, "OTEL_SDK_DISABLED=TRUE", "OTEL_TRACES_EXPORTER=otlp"}, NULL, NULL},
        {{ENDPOINT, "OTEL_SDK_DISABLED=False"}, URL, NULL},
        {{ENDPOINT, "OTEL_SDK_DISABLED="}, URL, NULL},
        {{ENDPOINT, "OTEL_SDK_DISABLED=1"}, URL, "OTEL_SDK_DISABLED is 1, which counts as false"},
        {{ENDPOINT, "OTEL_TRACES_EXPORTER=none"}, NULL, NULL},
        {{ENDPOINT, "OTEL_TRACES_EXPORTER=otlp, None\n"}, NULL, NULL},
        {{ENDPOINT, "OTEL_TRACES_EXPORTER="}, URL, NULL},
        {{ENDPOINT, "OTEL_TRACES_EXPORTER=zipkin"}, NULL, "OTEL_TRACES_EXPORTER is zipkin, but"},
        {{ENDPOINT, "OTEL_TRACES_EXPORTER=console,OTLP"}, URL, "OTEL_TRACES_EXPORTER is console"},
        {{ENDPOINT, "OTEL_TRACES_EXPORTER=oltp"}, URL, "OTEL_TRACES_EXPORTER is oltp, but"},
        {{ENDPOINT, "OTEL_METRICS_EXPORTER=none"}, URL, NULL},
        {{ENDPOINT, "OTEL_EXPORTER_OTLP_PROTOCOL=grpc"},
         URL,
         "OTEL_EXPORTER_OTLP_PROTOCOL is grpc, but dlo speaks only http/protobuf"},
        {{ENDPOINT, "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=http/json"},
         URL,
         "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL is http/json"},
        {{ENDPOINT, "OTEL_EXPORTER_OTLP_PROTOCOL=grpc",
          "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=http/protobuf"},
         URL,
         NULL},
        {{ENDPOINT, "OTEL_EXPORTER_OTLP_COMPRESSION=none"}, URL, NULL},
        {{ENDPOINT, "OTEL_EXPORTER_OTLP_COMPRESSION=zstd"}, URL, "OTEL_EXPORTER_OTLP_COMPRESSION"},
        {{ENDPOINT, "OTEL_EXPORTER_OTLP_TIMEOUT=10s"}, URL, "OTEL_EXPORTER_OTLP_TIMEOUT is 10s"},
        {{ENDPOINT, "OTEL_TRACES_SAMPLER=xray"}, URL, "OTEL_TRACES_SAMPLER is xray"},
        {{ENDPOINT, "OTEL_TRACES_SAMPLER=traceidratio", "OTEL_TRACES_SAMPLER_ARG=nan"},
         URL,
         "OTEL_TRACES_SAMPLER_ARG is nan"},
        {{ENDPOINT, "OTEL_BSP_MAX_QUEUE_SIZE=9"}, URL, "OTEL_BSP_MAX_QUEUE_SIZE is ignored"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        OtelSettings settings = otel_settings_read(*state, rows[i].variables);
        assert_row(i, g_strcmp0(settings.url, rows[i].url), 0);
        assert_row(i, (int64_t)settings.warning_count, rows[i].warning != NULL);
        if (rows[i].warning)
            assert_row(i, g_str_has_prefix(settings.warnings[0], rows[i].warning), true);
    }
}

static void the_variable_for_traces_wins(void **state)
{
    OtelSettings settings =
        READ("OTEL_EXPORTER_OTLP_HEADERS=all=1", "OTEL_EXPORTER_OTLP_TRACES_HEADERS= a = b%2C=c ,",
             "OTEL_EXPORTER_OTLP_TIMEOUT=1", "OTEL_EXPORTER_OTLP_TRACES_TIMEOUT=12000");
    assert_string_equal(settings.headers[1], "a: b,=c");
    assert_null(settings.headers[2]);
    assert_int_equal(settings.timeout_us, 12 * SECOND_US);
    assert_int_equal(settings.warning_count, 0);
}

static void a_timeout_of_zero_is_none_and_a_bad_one_is_the_default(void **state)
{
    assert_true(READ("OTEL_EXPORTER_OTLP_TIMEOUT=0").timeout_us > 24 * HOUR_US);
    assert_int_equal(READ("OTEL_EXPORTER_OTLP_TIMEOUT=-1").timeout_us, 3 * SECOND_US);
}

static void a_bad_header_is_left_out_and_not_quoted(void **state)
{
    OtelSettings settings = READ("OTEL_EXPORTER_OTLP_HEADERS=secret,=secret,a=secret%0A,b=%zz,c=d");
    assert_string_equal(settings.headers[1], "c: d");
    assert_int_equal(settings.warning_count, 4);
    for (size_t i = 0; i < settings.warning_count; i++)
        assert_null(strstr(settings.warnings[i], "secret"));
}

static void the_service_name_wins_over_the_resource_attribute(void **state)
{
    char *attributes = "OTEL_RESOURCE_ATTRIBUTES=service.name=a%20b,zone=1,zone=%ff";
    SpanResource resource = READ(attributes).resource;
    assert_int_equal(resource.count, 3);
    assert_string_equal(resource.attributes[0].value, "a b");
    assert_string_equal(resource.attributes[2].value, "\ufffd");
    assert_string_equal(READ(attributes, "OTEL_SERVICE_NAME=c").resource.attributes[0].value, "c");
}

/* Of 256 traces whose ids are spread evenly, and of which the sender sampled every fourth. */
static int count_sampled(OtelSettings settings)
{
    int count = 0;
    for (int i = 0; i < 256; i++) {
        Span span = {.sampled_by_sender = i % 4 == 0};
        memset(span.trace_id + 9, i, 7);
        count += otel_settings_sample(&settings, &span);
    }
    return count;
}

static void each_sampler_sends_its_share(void **state)
{
    char *eighth = "OTEL_TRACES_SAMPLER_ARG=0.125";
    assert_int_equal(count_sampled(READ(eighth)), 256);
    assert_int_equal(count_sampled(READ("OTEL_TRACES_SAMPLER=always_on")), 256);
    assert_int_equal(count_sampled(READ("OTEL_TRACES_SAMPLER=always_off")), 0);
    assert_int_equal(count_sampled(READ("OTEL_TRACES_SAMPLER=traceidratio")), 256);
    assert_int_equal(count_sampled(READ("OTEL_TRACES_SAMPLER=traceidratio", eighth)), 32);
    assert_int_equal(count_sampled(READ("OTEL_TRACES_SAMPLER=parentbased_always_on")), 64);
    assert_int_equal(count_sampled(READ("OTEL_TRACES_SAMPLER=parentbased_traceidratio", eighth)),
                     64);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(where_spans_go_and_what_is_warned_of),
        ARENA_TEST(the_variable_for_traces_wins),
        ARENA_TEST(a_timeout_of_zero_is_none_and_a_bad_one_is_the_default),
        ARENA_TEST(a_bad_header_is_left_out_and_not_quoted),
        ARENA_TEST(the_service_name_wins_over_the_resource_attribute),
        ARENA_TEST(each_sampler_sends_its_share),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
