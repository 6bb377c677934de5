dialects:
  kafka-streams:
    brokers: [kafka]
    when: [header.__streams.errors.exception, header.__streams.errors.topic]
    origin: header.__streams.errors.topic
    # Only the application itself may write to its internal topics.
    never_origin: ["*-repartition", "*-changelog"]
    partition: header.__streams.errors.partition
    offset: header.__streams.errors.offset
    reason: error
    type: header.__streams.errors.exception
    text: header.__streams.errors.message
    trace: header.__streams.errors.stacktrace
    keeps_timestamp: true
    strip_always: [__streams.errors.*]
