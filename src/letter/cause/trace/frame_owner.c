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

static const char *const clojure_libraries[] = {"langohr.",   "jackdaw.",
                                                "ketu.",      "cheshire.",
                                                "jsonista.",  "next.jdbc",
                                                "hikari_cp.", "honey.sql",
                                                "honeysql.",  "hugsql.",
                                                "clj_http.",  "clj-http.",
                                                "hato.",      "org.httpkit.",
                                                "aleph.",     "manifold.",
                                                "ring.",      "reitit.",
                                                "muuntaja.",  "malli.",
                                                "schema.",    "slingshot.",
                                                "taoensso.",  "cognitect.",
                                                "datomic.",   "integrant.",
                                                "mount.",     "diehard.",
                                                "promesa.",   "medley.",
                                                "java_time.", "com.stuartsierra.",
                                                "nrepl.",     NULL};

static const char *const php_libraries[] = {"Illuminate\\",
                                            "Laravel\\",
                                            "Symfony\\",
                                            "Doctrine\\",
                                            "GuzzleHttp\\",
                                            "Monolog\\",
                                            "PhpAmqpLib\\",
                                            "Enqueue\\",
                                            "Interop\\",
                                            "RdKafka\\",
                                            "Junges\\",
                                            "VladimirYuldashev\\",
                                            "Carbon\\",
                                            "Ramsey\\",
                                            "Webmozart\\",
                                            "Assert\\",
                                            "League\\",
                                            "Spatie\\",
                                            "Aws\\",
                                            "Google\\",
                                            "Stripe\\",
                                            "Predis\\",
                                            "Twig\\",
                                            "Laminas\\",
                                            "yii\\",
                                            "Cake\\",
                                            "Brick\\",
                                            "Money\\",
                                            "Proxies\\",
                                            "Composer\\",
                                            NULL};

/* For a trace that does not say where the exception was raised. */
static const char *const php_built_ins[] = {
    "PDO",     "DateTime", "DateInterval", "Reflection",    "Redis->",        "SimpleXML",
    "Spl",     "mysqli",   "json_",        "array_",        "str_",           "strlen",
    "substr",  "preg_",    "curl_",        "file_",         "fopen",          "intdiv",
    "implode", "explode",  "unserialize",  "number_format", "call_user_func", NULL};

/* The applications of OTP, Elixir and common packages, and then their modules. */
static const char *const elixir_applications[] = {
    "elixir",    "stdlib",        "kernel", "erts",     "logger",  "broadway",  "off_broadway",
    "gen_stage", "amqp",          "brod",   "kafka_ex", "oban",    "ecto",      "postgrex",
    "myxql",     "db_connection", "jason",  "poison",   "decimal", "phoenix",   "plug",
    "telemetry", "req",           "finch",  "mint",     "tesla",   "httpoison", "hackney",
    "nimble",    "timex",         "redix",  "ex_aws",   NULL};
static const char *const elixir_modules[] = {
    "Kernel",    "Enum",     "Enumerable", "Map",      "MapSet",        "Keyword", "List",
    "String",    "Integer",  "Float",      "Access",   "Stream",        "Task",    "Agent",
    "GenServer", "Code",     "Date",       "DateTime", "NaiveDateTime", "Base",    "File",
    "Broadway",  "GenStage", "Ecto",       "Jason",    "Decimal",       "Oban",    NULL};

static const char *const rust_crates[] = {"std",
                                          "core",
                                          "alloc",
                                          "__rustc",
                                          "backtrace",
                                          "anyhow",
                                          "eyre",
                                          "color_eyre",
                                          "snafu",
                                          "tokio",
                                          "futures",
                                          "futures_util",
                                          "futures_executor",
                                          "futures_core",
                                          "async_std",
                                          "rayon",
                                          "rayon_core",
                                          "serde",
                                          "serde_json",
                                          "lapin",
                                          "rdkafka",
                                          "sqlx",
                                          "sqlx_core",
                                          "diesel",
                                          "reqwest",
                                          "hyper",
                                          "tracing",
                                          "chrono",
                                          "hashbrown",
                                          "rust_decimal",
                                          NULL};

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

static bool is_jvm_library(const Frame *frame)
{
    Bytes function = frame->function;
    /* Clojure puts a slash after the namespace. */
    if (frame->language == LANGUAGE_CLOJURE)
        function = scan_until(function, scan_find(function, "/"));
    return is_java_library(function) || (scan_has_any(frame->file, SCAN_LIST(".clj")) &&
                                         scan_starts_any(function, clojure_libraries));
}

static bool is_php_library(const Frame *frame)
{
    Bytes function = frame->function;
    if (frame->file.len == 0 && (function.len == 0 || scan_starts_any(function, php_built_ins)))
        return true;
    return scan_starts_any(function, php_libraries) ||
           scan_has_any(frame->file, SCAN_LIST("/vendor/", "\\vendor\\", "/var/cache/", "phar://",
                                               "/usr/share/php/"));
}

/* Rails shortens a gem's path to "activerecord (7.1.0) lib/...". */
static bool is_ruby_library(Bytes file)
{
    return scan_starts_any(file, SCAN_LIST("<internal:", "(eval", "uri:classloader:")) ||
           scan_has_any(file, SCAN_LIST("/gems/", "/lib/ruby/", "/rubygems", ") lib/"));
}

/* "ecto" stands for "ecto_sql" too. */
static bool is_elixir_library(const Frame *frame)
{
    Bytes application = frame->file;
    if (scan_starts(frame->function, ":") || scan_has_any(frame->file, SCAN_LIST("deps/")))
        return true;
    if (!scan_take(&application, "("))
        return scan_is_any(scan_until(frame->function, scan_find(frame->function, ".")),
                           elixir_modules);
    return scan_take_any(&application, elixir_applications) &&
           scan_is_one_of(scan_at(application, 0), " _)");
}

/* "<shop::Order as core::fmt::Display>::fmt" is shop's, and "<T as core::convert::Into>" core's. */
static bool is_rust_library(const Frame *frame)
{
    if (scan_has_any(frame->file, SCAN_LIST("/rustc/", "/rustlib/", "cargo/registry/", "cargo/git/",
                                            "cargo\\registry\\")))
        return true;
    Bytes path = scan_until(frame->function, scan_find(frame->function, "::"));
    return scan_is_any(scan_tail(scan_until(path, scan_find(path, "[")), "<&* ("), rust_crates);
}

bool frame_is_application(const Frame *frame)
{
    switch (frame->language) {
    case LANGUAGE_JAVA:
    case LANGUAGE_CLOJURE:
        return !is_jvm_library(frame);
    case LANGUAGE_PHP:
        return !is_php_library(frame);
    case LANGUAGE_RUBY:
        return !is_ruby_library(frame->file);
    case LANGUAGE_ELIXIR:
        return !is_elixir_library(frame);
    case LANGUAGE_RUST:
        return !is_rust_library(frame);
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
