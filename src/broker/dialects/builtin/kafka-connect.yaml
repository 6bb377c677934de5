dialects:
  kafka-connect:
    brokers: [kafka]
    when: [header.__connect.errors.topic, header.__connect.errors.stage]
    origin: header.__connect.errors.topic
    partition: header.__connect.errors.partition
    offset: header.__connect.errors.offset
    consumer: header.__connect.errors.connector.name
    reason: error
    type: header.__connect.errors.exception.class.name
    text: header.__connect.errors.exception.message
    trace: header.__connect.errors.exception.stacktrace
    code: header.__connect.errors.stage
    keeps_timestamp: true
    strip_always: [__connect.errors.*]
