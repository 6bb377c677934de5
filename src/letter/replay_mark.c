/* letter/replay_mark.c: "letter=ID;job=ID;count=N". */
#include "letter/replay_mark.h"

#include "letter/header.h"

#include <inttypes.h>
#include <stdio.h>

#define DOUBTFUL_ENDING ";doubtful"

static void add_mark(Arena *arena, Message *message, const char *name, const ReplayMark *mark,
                     const char *ending)
{
    const char *text =
        arena_printf(arena, "letter=%s;job=%s;count=%" PRIu32 "%s", id_format(arena, mark->letter),
                     id_format(arena, mark->job), mark->count, ending);
    header_add(arena, message,
               header_new_text(arena, bytes_of_string(name), bytes_of_string(text)));
}

static Bytes text_of_either(const Message *message, const char *name, const char *jms_name)
{
    const Header *header = header_last(message, name);
    return header_bytes(header ? header : header_last(message, jms_name));
}

static void remove_marks(Arena *arena, Message *message)
{
    static const char *const names[] = {REPLAY_HEADER,  REPLAY_HEADER_JMS, FOR_HEADER,
                                        FOR_HEADER_JMS, RETURN_HEADER,     RETURN_HEADER_JMS};
    header_remove(arena, message, names, G_N_ELEMENTS(names));
}

void replay_mark_write(Arena *arena, Message *message, const char *name, const ReplayMark *mark)
{
    remove_marks(arena, message);
    add_mark(arena, message, name, mark, "");
}

void replay_mark_address(Arena *arena, Message *message, const char *name, Bytes consumer)
{
    if (consumer.len > 0)
        header_add(arena, message, header_new_text(arena, bytes_of_string(name), consumer));
}

Bytes replay_mark_text(const Message *message)
{
    return text_of_either(message, REPLAY_HEADER, REPLAY_HEADER_JMS);
}

bool replay_mark_parse(Bytes value, ReplayMark *mark)
{
    if (value.len == 0)
        return false;
    g_autofree char *text = g_strndup((const char *)value.data, MIN(value.len, 128));
    char letter[37];
    char job[37];
    char digits[10];
    guint64 count = 0;
    Error ignored;
    ReplayMark read = {0};
    if (sscanf(text, "letter=%36[^;];job=%36[^;];count=%9[0-9]", letter, job, digits) != 3 ||
        !id_parse(letter, &read.letter, &ignored) || !id_parse(job, &read.job, &ignored) ||
        !g_ascii_string_to_unsigned(digits, 10, 0, UINT32_MAX, &count, NULL))
        return false;
    read.count = (uint32_t)count;
    *mark = read;
    return true;
}

bool replay_mark_read(const Message *message, ReplayMark *mark)
{
    return replay_mark_parse(replay_mark_text(message), mark);
}

void return_mark_write(Arena *arena, Message *message, const char *name, ReturnMark mark)
{
    static const char *const names[] = {RETURN_HEADER, RETURN_HEADER_JMS};
    header_remove(arena, message, names, G_N_ELEMENTS(names));
    add_mark(arena, message, name, &mark.sent, mark.is_doubtful ? DOUBTFUL_ENDING : "");
}

bool return_mark_read(const Message *message, ReturnMark *mark)
{
    Bytes text = text_of_either(message, RETURN_HEADER, RETURN_HEADER_JMS);
    if (!replay_mark_parse(text, &mark->sent))
        return false;
    mark->is_doubtful = bytes_has_suffix(text, DOUBTFUL_ENDING);
    return true;
}

void copy_mark_write(Arena *arena, Message *message, const char *name, Id original, Id job)
{
    static const char *const names[] = {COPY_HEADER, COPY_HEADER_JMS};
    remove_marks(arena, message);
    header_remove(arena, message, names, G_N_ELEMENTS(names));
    const char *text = arena_printf(arena, "original=%s;job=%s", id_format(arena, original),
                                    id_format(arena, job));
    header_add(arena, message,
               header_new_text(arena, bytes_of_string(name), bytes_of_string(text)));
}

Bytes copy_mark_text(const Message *message)
{
    return text_of_either(message, COPY_HEADER, COPY_HEADER_JMS);
}

Id copy_mark_job(const Letter *letter)
{
    Bytes value = copy_mark_text(letter->message);
    if (value.len == 0 && letter->source)
        value = letter->source->wrapped_replay_mark;
    if (value.len == 0)
        return (Id){0};
    g_autofree char *text = g_strndup((const char *)value.data, MIN(value.len, 128));
    char spelt[37];
    Id job;
    Error ignored;
    bool is_mark = sscanf(text, "original=%*36[^;];job=%36[^;]", spelt) == 1 &&
                   id_parse(spelt, &job, &ignored);
    return is_mark ? job : (Id){0};
}
