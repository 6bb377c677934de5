/* access/viewer_test.c: the viewer's lists are closed by default. */
#include "access/viewer.h"

#include "dlo/v1/replay_service.pb-c.h"
#include "protobuf/json.h"
#include "support/test.h"

static void *parse(Arena *arena, const ProtobufCMessageDescriptor *type, const char *json)
{
    void *message = NULL;
    Error err;
    assert_ok(proto_json_parse(arena, type, bytes_of_string(json), &message, &err));
    return message;
}

static void every_listed_field_exists(void **state G_GNUC_UNUSED)
{
    for (const ViewerFields *row = viewer_fields; row->type; row++) {
        g_auto(GStrv) names = g_strsplit(row->fields, " ", -1);
        for (char **name = names; *name; name++)
            if (!protobuf_c_message_descriptor_get_field_by_name(row->type, *name))
                fail_msg("%s has no field %s", row->type->name, *name);
    }
}

static void a_job_keeps_its_counts_and_loses_its_words(void **state)
{
    void *jobs = parse(*state, &list_jobs_response__descriptor,
                       "{\"jobs\":[{\"total\":3,\"query\":\"key.order:7\",\"note\":\"n\","
                       "\"repair\":\"r\",\"pace\":{\"watch\":\"5s\"}}]}");
    viewer_redact(jobs);
    assert_bytes(proto_json_format(*state, jobs, PROTO_JSON_CANONICAL),
                 BYTES("{\"jobs\":[{\"total\":\"3\",\"pace\":{\"watch\":\"5s\"}}]}"));
}

static void a_message_that_is_not_listed_is_emptied(void **state)
{
    void *repair = parse(*state, &repair__descriptor,
                         "{\"body\":\"\",\"patch\":\"[]\",\"setHeaders\":[{\"name\":\"a\"}]}");
    viewer_redact(repair);
    assert_int_equal(proto_pack(*state, repair).len, 0);
}

static void a_request_field_that_is_not_listed_is_refused(void **state)
{
    void *request = parse(*state, &plan_replay_request__descriptor, "{\"oncePer\":\"key.order\"}");
    Error err;
    assert_false(viewer_check_request(request, &(BusinessKeys){0}, &err));
    assert_int_equal(err.code, ERROR_FORBIDDEN);
    assert_string_equal(err.message, "setting once_per needs the operator role");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_listed_field_exists),
        ARENA_TEST(a_job_keeps_its_counts_and_loses_its_words),
        ARENA_TEST(a_message_that_is_not_listed_is_emptied),
        ARENA_TEST(a_request_field_that_is_not_listed_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
