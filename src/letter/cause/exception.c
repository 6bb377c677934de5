/* letter/cause/exception.c: exceptions' headings, and frameworks' wrappers around them. */
#include "letter/cause/exception.h"

#include "letter/cause/scan.h"

enum {
    TYPE_BYTES_MAX = 200,
    CODE_BYTES_MAX = 60
};

static const char *const wrappers[] = {
    /* Spring AMQP, Kafka, JMS, Integration, Cloud Stream and Retry */
    "ListenerExecutionFailedException", "AmqpRejectAndDontRequeueException", "TimestampedException",
    "ImmediateRequeueAmqpException", "KafkaException", "MessagingException",
    "MessageHandlingException", "MessageDeliveryException", "MessageTransformationException",
    "BatchListenerFailedException", "ExhaustedRetryException", "NestedServletException",
    /* Java */
    "Throwable", "InvocationTargetException", "UndeclaredThrowableException", "ExecutionException",
    "CompletionException", "UncheckedExecutionException", "ReactiveException",
    "ExceptionInInitializerError",
    /* .NET, Python and Node */
    "AggregateException", "TargetInvocationException", "TypeInitializationException",
    "ExceptionGroup", "BaseExceptionGroup", "RetryError", "AggregateError", NULL};

bool exception_type_is_wrapper(Bytes type)
{
    return scan_is_any(scan_tail(type, ".$"), wrappers);
}

bool exception_type_is_evident(Bytes type)
{
    Bytes outer = scan_until(type, scan_find(type, "$"));
    const char *const *endings = SCAN_LIST("Exception", "Error", "Throwable", "Fault");
    if (scan_ends_any(type, endings) || scan_ends_any(outer, endings))
        return true;
    Bytes simple = scan_tail(type, ".");
    Bytes package = scan_until(type, type.len - simple.len);
    /* With one dot it could be a person's name. */
    return scan_find(package, ".") + 1 < package.len && g_ascii_isupper(scan_at(simple, 0)) &&
           g_ascii_islower(scan_at(simple, 1));
}

static Bytes take_type(Bytes *rest)
{
    size_t size = 0;
    while (size < TYPE_BYTES_MAX && (g_ascii_isalnum(scan_at(*rest, size)) ||
                                     scan_is_one_of(scan_at(*rest, size), "._$+`<>")))
        size++;
    Bytes type = scan_until(*rest, size);
    *rest = scan_from(*rest, size);
    return type;
}

static Bytes take_code(Bytes *rest)
{
    Bytes inside = scan_until(*rest, CODE_BYTES_MAX);
    if (!scan_take_any(&inside, SCAN_LIST(" (", " [")))
        return BYTES("");
    size_t close = scan_find(inside, rest->data[1] == '(' ? "):" : "]:");
    if (close == inside.len)
        return BYTES("");
    *rest = scan_from(*rest, close + 3);
    return scan_until(inside, close);
}

bool exception_parse(Bytes heading, Exception *out)
{
    Bytes rest = scan_trim(heading);
    Bytes type = take_type(&rest);
    Bytes code = take_code(&rest);
    bool has_text = scan_take(&rest, ":");
    if (type.len == 0 || g_ascii_isdigit(type.data[0]) ||
        (rest.len > 0 && !scan_is_one_of(scan_at(rest, 0), has_text ? " \r\n" : "\r\n")))
        return false;
    out->type = type;
    out->code = code;
    out->text = scan_trim(rest);
    return true;
}

Exception exception_parse_any(Bytes heading, const char *punctuation)
{
    heading = scan_trim(heading);
    Bytes type = scan_until(heading, 0);
    for (char c; type.len < TYPE_BYTES_MAX && (c = scan_at(heading, type.len)); type.len++)
        if (!g_ascii_isalnum(c) && c != '.' && !scan_is_one_of(c, punctuation))
            break;
    scan_drop(&type, ":");
    Bytes rest = scan_from(heading, type.len);
    /* A plain word could be a person's name. */
    bool is_evident = exception_type_is_evident(type) || scan_has_any(type, SCAN_LIST("::", "\\"));
    if (is_evident && (rest.len == 0 || scan_take_any(&rest, SCAN_LIST(": ", ":\n", ":\r\n"))))
        return (Exception){type, .text = scan_trim(rest)};
    return (Exception){.text = heading};
}

/* `new RuntimeException(cause)` takes the cause's type and text for its own text. */
static void peel_types(Exception *exception)
{
    Exception inner = *exception;
    while (exception_parse(exception->text, &inner) && exception_type_is_evident(inner.type)) {
        bool is_qualified = scan_find(inner.type, ".") < inner.type.len;
        if (!is_qualified && exception->type.len > 0 && !bytes_equal(inner.type, exception->type) &&
            !exception_type_is_wrapper(exception->type))
            return;
        *exception = inner;
    }
}

/* Spring's own sentences, which it joins to the cause's text with "; ". */
static bool is_wrapper_text(Bytes text)
{
    static const char *const openings[] = {"Listener method ",
                                           "Listener failed",
                                           "Listener threw exception",
                                           "Retry Policy Exhausted",
                                           "Exception thrown at ",
                                           "Exception thrown while invoking ",
                                           "error occurred in message handler",
                                           "Seek to current after exception",
                                           NULL};
    return scan_starts_any(text, openings);
}

static void drop_wrapper_texts(Exception *exception)
{
    size_t joint = 0;
    while (is_wrapper_text(exception->text) &&
           (joint = scan_find(exception->text, "; ")) < exception->text.len)
        exception->text = scan_from(exception->text, joint + 2);
}

/* ActiveMQ ends its own sentence with ", cause:" and the consumer's exception, or "null". */
static void follow_activemq_cause(Exception *exception)
{
    Bytes text = exception->text;
    size_t joint = scan_find(text, ", cause:");
    Exception inner = *exception;
    if (exception_parse(scan_from(text, joint + strlen(", cause:")), &inner) &&
        exception_type_is_evident(inner.type))
        *exception = inner;
}

void exception_unwrap(Exception *exception)
{
    follow_activemq_cause(exception);
    Bytes nested = exception->text;
    if (scan_past_last(&nested, "; nested exception is ") || scan_past_last(&nested, " ---> "))
        exception_parse(nested, exception);
    peel_types(exception);
    drop_wrapper_texts(exception);
    peel_types(exception);
    /* Spring Integration appends the whole message, with every header. */
    exception->text = scan_until(exception->text, scan_find(exception->text, ", failedMessage="));
}
