/* letter/cause/trace/frame_owner.c: tells the application's frames from those of what it is built
 * on. */
#include "letter/cause/scan.h"
#include "letter/cause/trace/frame.h"

static const char *const java_roots[] = {"java.",
                                         "javax.",
                                         "jakarta.",
                                         "jdk.",
                                         "sun.",
                                         "kotlin.",
                                         "kotlinx.",
                                         "scala.",
                                         "akka.",
                                         "groovy.",
                                         "clojure.",
                                         "feign.",
                                         "reactor.",
                                         "okhttp3.",
                                         "okio.",
                                         "retrofit2.",
                                         "kafka.",
                                         "oracle.",
                                         "lombok.",
                                         "brave.",
                                         "rx.",
                                         "redis.clients.",
                                         "tools.jackson.",
                                         "software.amazon.",
                                         "net.bytebuddy.",
                                         "net.sf.cglib.",
                                         "ch.qos.",
                                         "cn.hutool.",
                                         NULL};
static const char *const java_org[] = {
    "springframework.", "apache.",   "hibernate.", "postgresql.", "mariadb.",   "h2.",
    "sqlite.",          "mybatis.",  "jooq.",      "eclipse.",    "glassfish.", "jboss.",
    "aspectj.",         "slf4j.",    "json.",      "yaml.",       "bson.",      "redisson.",
    "elasticsearch.",   "codehaus.", "junit.",     "joda.",       NULL};
static const char *const java_com[] = {"sun.",
                                       "fasterxml.",
                                       "rabbitmq.",
                                       "mysql.",
                                       "zaxxer.",
                                       "mongodb.",
                                       "google.common.",
                                       "google.gson.",
                                       "google.protobuf.",
                                       "google.cloud.",
                                       "google.api.",
                                       "microsoft.sqlserver.",
                                       "amazonaws.",
                                       "azure.",
                                       "alibaba.fastjson",
                                       "alibaba.druid.",
                                       "alibaba.csp.",
                                       "baomidou.",
                                       "netflix.hystrix.",
                                       "squareup.",
                                       "stripe.",
                                       "adyen.",
                                       "datastax.",
                                       NULL};
static const char *const java_io[] = {"netty.",
                                      "grpc.",
                                      "micrometer.",
                                      "opentelemetry.",
                                      "lettuce.",
                                      "confluent.",
                                      "vertx.",
                                      "quarkus.",
                                      "smallrye.",
                                      "micronaut.",
                                      "reactivex.",
                                      "r2dbc.",
                                      "github.resilience4j.",
                                      NULL};

static const char *const dotnet_libraries[] = {
    "System.",      "Microsoft.",       "Newtonsoft.",    "Npgsql.",     "MySqlConnector.",
    "MySql.",       "Dapper.",          "RabbitMQ.",      "Confluent.",  "Apache.",
    "MassTransit.", "NServiceBus.",     "Rebus.",         "EasyNetQ.",   "MediatR.",
    "Polly.",       "Castle.",          "Autofac.",       "AutoMapper.", "FluentValidation.",
    "Grpc.",        "Google.Protobuf.", "StackExchange.", "MongoDB.",    "Azure.",
    "Amazon.",      "Stripe.",          "Refit.",         NULL};

static const char *const go_standard_library[] = {
    "runtime", "panic",   "reflect", "sync", "net",   "encoding", "database", "context",
    "errors",  "fmt",     "io",      "os",   "bufio", "bytes",    "strings",  "strconv",
    "sort",    "slices",  "maps",    "time", "math",  "crypto",   "compress", "regexp",
    "syscall", "testing", "text",    "html", "log",   "internal", NULL};

static bool is_java_library(Bytes function)
{
    if (scan_find(function, "$") < function.len &&
        scan_has_any(function, SCAN_LIST("CGLIB$$", "$$Lambda", "$Proxy", "$HibernateProxy",
                                         "$$_javassist", "$ByteBuddy", ".access$")))
        return true;
    /* A class loader and a module may come first: "app//", "java.base/". */
    scan_past_last(&function, "/");
    if (scan_take(&function, "org."))
        return scan_starts_any(function, java_org);
    if (scan_take(&function, "com."))
        return scan_starts_any(function, java_com);
    if (scan_take(&function, "io."))
        return scan_starts_any(function, java_io);
    return scan_starts_any(function, java_roots);
}

static bool is_python_library(Bytes file)
{
    return scan_starts(file, "<frozen ") ||
           scan_has_any(file, SCAN_LIST("site-packages", "dist-packages", "/lib/python",
                                        "/lib64/python", "\\Lib\\", "\\lib\\"));
}

static bool is_go_library(const Frame *frame)
{
    Bytes function = frame->function;
    Bytes root = scan_until(function, MIN(scan_find(function, "."), scan_find(function, "/")));
    return function.len == 0 || scan_is_any(root, go_standard_library) ||
           scan_has_any(frame->file, SCAN_LIST("@v", "/vendor/"));
}

static bool is_node_library(Bytes file)
{
    return file.len == 0 || scan_starts_any(file, SCAN_LIST("node:", "internal/", "eval at ")) ||
           scan_has_any(file, SCAN_LIST("node_modules"));
}

bool frame_is_application(const Frame *frame)
{
    switch (frame->language) {
    case LANGUAGE_JAVA:
        return !is_java_library(frame->function);
    case LANGUAGE_DOTNET:
        return !scan_starts_any(frame->function, dotnet_libraries);
    case LANGUAGE_PYTHON:
        return !is_python_library(frame->file);
    case LANGUAGE_GO:
        return !is_go_library(frame);
    case LANGUAGE_NODE:
        return !is_node_library(frame->file);
    case LANGUAGE_UNKNOWN:
        break;
    }
    return false;
}
