/* letter/cause/cause.c: weighs what a failure says against its trace, and hashes what names the
 * bug. */
#include "letter/cause/cause.h"

#include "base/digest.h"
#include "letter/cause/pattern.h"
#include "letter/cause/queue_group.h"
#include "letter/cause/scan.h"
#include "letter/cause/trace/trace.h"
#include "letter/letter.h"

enum {
    TYPE_BYTES_MAX = 200,
    TYPE_DIGITS_MAX = 4,
    CODE_BYTES_MAX = 48,
    CODE_DIGITS_MAX = 6, /* Fewer than in a phone, account or card number. */
    PART_BYTES_MAX = 60,
};

static bool is_identifier(Bytes text, const char *punctuation, size_t digits_max)
{
    size_t digits = 0;
    for (size_t i = 0; i < text.len; i++) {
        if (!g_ascii_isalnum(text.data[i]) && !scan_is_one_of(scan_at(text, i), punctuation))
            return false;
        digits += g_ascii_isdigit(text.data[i]);
    }
    return digits <= digits_max;
}

/* Whether a reporter's text has the shape of a type or of a code, and so is no personal data. */
static bool title_admits_type(Bytes type)
{
    return type.len <= TYPE_BYTES_MAX && is_identifier(type, "._$+`*:\\/<>-", TYPE_DIGITS_MAX);
}

static bool title_admits_code(Bytes code)
{
    bool is_hresult = code.len == 10 && scan_starts(code, "0x") && scan_is_hex(scan_from(code, 2));
    scan_take(&code, "HTTP ");
    return is_hresult ||
           (code.len <= CODE_BYTES_MAX && is_identifier(code, "._-", CODE_DIGITS_MAX));
}

static const char *reason_in_words(Reason reason)
{
    static const char *const words[] = {
        [REASON__REASON_REJECTED] = "Rejected",
        [REASON__REASON_EXPIRED] = "Expired",
        [REASON__REASON_OVERFLOW] = "Queue overflow",
        [REASON__REASON_DELIVERY_LIMIT] = "Delivery limit reached",
        [REASON__REASON_UNDELIVERABLE] = "Undeliverable",
        [REASON__REASON_MANUAL] = "Discarded by hand",
        [REASON__REASON_ERROR] = "Error",
    };
    return (size_t)reason < G_N_ELEMENTS(words) && words[reason] ? words[reason]
                                                                 : "Unknown failure";
}

/* A class and its method, a package and its function, or a file and its function. */
static Bytes short_frame(Bytes frame)
{
    frame = scan_tail(frame, "/\\");
    Bytes method = scan_tail(frame, ".");
    if (scan_find(frame, ":") < frame.len || method.len == frame.len)
        return frame;
    Bytes owner = scan_tail(scan_until(frame, frame.len - method.len - 1), ".");
    return scan_from(frame, frame.len - method.len - 1 - owner.len);
}

static char *append_part(char *end, const char *joint, Bytes part)
{
    if (part.len == 0)
        return end;
    size_t size = MIN(part.len, PART_BYTES_MAX);
    while (size < part.len && (part.data[size] & 0xc0) == 0x80)
        size--;
    end = mempcpy(g_stpcpy(end, joint), part.data, size);
    return g_stpcpy(end, size < part.len ? "…" : "");
}

/* From the cause's type, code, frame and reason, such as "GatewayException 402 in Orders.pay". */
static char *title_of(Arena *arena, const Cause *cause, Bytes dead_letter_queue)
{
    char title[4 * (PART_BYTES_MAX + sizeof ", found in …")];
    Bytes type = scan_tail(bytes_of_string(cause->type), ".\\/:");
    char *end = append_part(title, "",
                            type.len > 0 ? type : bytes_of_string(reason_in_words(cause->reason)));
    end = append_part(end, " ", bytes_of_string(cause->code));
    end = append_part(end, " in ", short_frame(bytes_of_string(cause->frame)));
    end = append_part(end, ", found in ", dead_letter_queue);
    /* A trace that was wrapped may break a frame's name. */
    return g_strdelimit(arena_copy(arena, title, (size_t)(end - title)), "\n", ' ');
}

/* What is known of the bug. */
typedef struct {
    Exception root;
    /* What the root does not account for: the exception that Python was handling, or words of the
     * reporter's that its trace lacks. Ignoring it could merge two bugs. */
    Exception aside;
} Evidence;

static bool says_little(Bytes type)
{
    return type.len == 0 || exception_type_is_wrapper(type);
}

/* For a trace that is missing, has frames alone, or was cut before its root. */
static void take_stated(Exception *root, const Exception *stated)
{
    if (root->type.len == 0 || !says_little(stated->type))
        root->type = stated->type;
    if (stated->text.len > 0)
        root->text = stated->text;
    if (root->code.len == 0)
        root->code = stated->code;
}

/* Whether the trace ends in the middle of a text that the failure has whole. */
static bool is_cut_short(Bytes text, Bytes whole, Bytes trace)
{
    trace = scan_trim(trace);
    return whole.len > text.len && bytes_equal(scan_until(whole, text.len), text) &&
           (text.len == 0 || text.data + text.len == trace.data + trace.len);
}

/* The parts of what the failure states that are nowhere in its trace. */
static Exception unaccounted(const Exception *stated, const StackTrace *trace, Bytes trace_text)
{
    Exception aside = {0};
    /* Spring joins the texts of a chain, which the trace has on separate lines. */
    Bytes last_text = scan_until(stated->text, scan_find(stated->text, "\n"));
    scan_past_last(&last_text, "; ");
    if (!bytes_equal(stated->text, trace->root.text) &&
        !bytes_contain(trace_text, scan_trim(last_text)))
        aside.text = stated->text;
    if (!says_little(stated->type) && !bytes_equal(stated->type, trace->root.type) &&
        !bytes_contain(trace_text, scan_tail(stated->type, ".")))
        aside.type = stated->type;
    return aside;
}

static Evidence evidence_of(const Failure *failure)
{
    Exception stated = {.type = scan_trim(failure->type), .text = scan_trim(failure->text)};
    Bytes trace_text = failure->stack_trace;
    StackTrace trace = stack_trace_read(trace_text);
    if (trace.language == LANGUAGE_UNKNOWN && scan_find(stated.text, "\n") < stated.text.len) {
        /* Some reporters put the trace in the text. */
        StackTrace inside = stack_trace_read(stated.text);
        if (inside.language != LANGUAGE_UNKNOWN) {
            trace = inside;
            trace_text = stated.text;
            stated.text = BYTES("");
        }
    }
    exception_unwrap(&stated);
    exception_unwrap(&trace.root);

    Evidence evidence = {trace.root, trace.handled};
    Exception *root = &evidence.root;
    if (says_little(root->type))
        take_stated(root, &stated);
    else if (is_cut_short(root->text, stated.text, trace_text))
        root->text = stated.text;
    else if (evidence.aside.type.len == 0)
        evidence.aside = unaccounted(&stated, &trace, trace_text);
    if (scan_trim(failure->code).len > 0)
        root->code = scan_trim(failure->code);
    root->frame = exception_blamed_frame(root, trace_text);
    return evidence;
}

static Cause *cause_new(Arena *arena, const Origin *origin)
{
    Cause *cause = PROTO_NEW(arena, cause);
    cause->origin = PROTO_NEW(arena, origin);
    cause->origin->broker = arena_strdup(arena, origin->broker);
    cause->origin->queue = arena_strdup(arena, origin->queue);
    return cause;
}

/* `kind` keeps the ways of naming a cause apart. */
static char *id_of_cause(Arena *arena, const Cause *cause, const char *kind, Bytes identity,
                         Bytes dead_letter_queue)
{
    const Bytes fields[] = {bytes_of_string(cause->origin->broker),
                            bytes_of_string(cause->origin->queue), bytes_of_string(kind), identity,
                            dead_letter_queue};
    Digest digest = digest_of(fields, G_N_ELEMENTS(fields) - (dead_letter_queue.len == 0));
    return bytes_to_hex(arena, bytes_of(digest.bytes, CAUSE_ID_BYTES));
}

/* Free text in a type or a code is treated as the failure's text is: it goes into the pattern.
 * Returns what to hash for it. */
static Bytes demote(Arena *arena, Cause *cause, Bytes text)
{
    Pattern pattern = pattern_of(arena, text);
    if (*pattern.text)
        cause->pattern = arena_printf(arena, "%s%s%s", pattern.text, *cause->pattern ? ": " : "",
                                      cause->pattern);
    return pattern.key;
}

static Bytes set_code(Arena *arena, Cause *cause, Bytes code)
{
    if (title_admits_code(code)) {
        cause->code = arena_copy(arena, code.data, code.len);
        return code;
    }
    /* After that word, "402 card declined" and a code too long for a title keep their digits. */
    Bytes labelled = bytes_of_string(
        arena_printf(arena, "code %s", bytes_to_text(arena, scan_until(code, 1000))));
    return demote(arena, cause, labelled);
}

static Bytes set_type(Arena *arena, Cause *cause, Bytes type)
{
    if (!title_admits_type(type))
        return demote(arena, cause, type);
    cause->type = arena_copy(arena, type.data, type.len);
    return type;
}

/* Where a letter with no origin was found, which is all that tells whose it is. Otherwise empty. */
static Bytes dead_letter_queue_of(Arena *arena, const Letter *letter)
{
    if (*letter->origin->queue != '\0' || !letter->source)
        return BYTES("");
    return bytes_of_string(queue_group(arena, letter->source->queue));
}

Cause *cause_in(Arena *arena, const Origin *origin, const Letter *letter)
{
    const Failure *failure = letter->failure;
    Evidence evidence = evidence_of(failure);
    Pattern text = pattern_of(arena, evidence.root.text);
    Pattern aside = pattern_of(arena, evidence.aside.text);

    Cause *cause = cause_new(arena, origin);
    cause->reason = failure->reason;
    cause->pattern = text.text;
    if (*aside.text)
        cause->pattern =
            *text.text ? arena_printf(arena, "%s (%s)", text.text, aside.text) : aside.text;
    Bytes code = set_code(arena, cause, evidence.root.code);
    Bytes type = set_type(arena, cause, evidence.root.type);
    cause->frame = frame_name(arena, &evidence.root.frame);
    Bytes found_in = dead_letter_queue_of(arena, letter);
    cause->found_in = bytes_to_text(arena, found_in);
    cause->title = title_of(arena, cause, found_in);

    if (failure->fingerprint.len > 0) {
        cause->id = id_of_cause(arena, cause, "fingerprint", failure->fingerprint, found_in);
        return cause;
    }
    uint8_t reason = (uint8_t)cause->reason;
    Digest bug =
        DIGEST_OF(bytes_of(&reason, 1), type, code, text.key, bytes_of_string(cause->frame),
                  pattern_of(arena, evidence.aside.type).key, aside.key,
                  bytes_of_string(frame_name(arena, &evidence.aside.frame)));
    cause->id =
        id_of_cause(arena, cause, "failure", bytes_of(bug.bytes, sizeof bug.bytes), found_in);
    return cause;
}

Cause *cause_of(Arena *arena, const Letter *letter)
{
    Origin origin = *letter->origin;
    origin.queue = queue_group(arena, origin.queue);
    return cause_in(arena, &origin, letter);
}

Cause *cause_overflow(Arena *arena, const Origin *origin, const char *found_in)
{
    Cause *cause = cause_new(arena, origin);
    cause->found_in = arena_strdup(arena, found_in);
    cause->id = id_of_cause(arena, cause, "overflow", BYTES(""), bytes_of_string(found_in));
    cause->title = arena_strdup(arena, CAUSE_OVERFLOW_TITLE);
    return cause;
}
