/* fuzz/values_fuzz.c: the file of `dlo confirm --values`, a consumer's mark, and a header to set.
 */
#include "job/typed_headers.h"
#include "letter/confirmation.h"
#include "letter/query/value_file.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Arena) arena = arena_new();
    ReplayMark mark;
    (void)confirmation_read_mark(bytes_of(data, size), &mark);
    ValueFile file;
    Error err;
    HeaderSetting *setting = NULL;
    const char *line = (const char *)bytes_copy(arena, bytes_of(data, size)).data;
    if (size > 0 && header_setting_parse(arena, line, &setting, &err))
        g_assert(strstr(line, setting->name) && strstr(line, setting->text));
    if (!value_file_parse(arena, bytes_of(data, size), &file, &err))
        return 0;
    g_assert(file.count > 0);
    for (const ListedValue *value = file.values; value < file.values + file.count; value++) {
        g_assert(*value->text && g_utf8_validate(value->text, -1, NULL));
        g_assert(strlen(value->text) <= VALUE_BYTES_MAX && !strpbrk(value->text, "\r\n"));
        g_assert(value->line > (value == file.values ? 0 : value[-1].line));
        (void)value_may_be_rounded(value->text);
    }
    (void)value_file_has_title(&file, "key.order");
    return 0;
}
