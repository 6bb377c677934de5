dialects:
  # vyuldashev/laravel-queue-rabbitmq rejects a failed job, and keeps its error in the database.
  laravel:
    brokers: [rabbitmq]
    when: header.laravel./attempts
    never_origin: ["*.delay.*"]
    reset: [laravel./attempts]
    deadline: [body./retryUntil, body./timeoutAt]

  # mateusjunges/laravel-kafka names no origin, but its default topic is TOPIC-dlq.
  laravel-kafka:
    brokers: [kafka]
    when: [header.kafka_throwable_class_name, header.kafka_throwable_message]
    origin: {from: dead_letter_queue, match: "{}-dlq"}
    type: header.kafka_throwable_class_name
    text: header.kafka_throwable_message
    code: {from: header.kafka_throwable_code, unless: {from: header.kafka_throwable_code, match: "0"}}
    strip: [kafka_throwable_*]
