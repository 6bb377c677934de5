# MassTransit moves a message to QUEUE_error, or to QUEUE_skipped when no consumer wanted it.
dialects:
  masstransit:
    brokers: [rabbitmq, activemq]
    when: [header.MT-Reason, header.MT-Fault-ExceptionType]
    origin:
      - {from: header.MT-Fault-InputAddress, as: address, unless: &skipped {from: header.MT-Reason, match: dead-letter}}
      - {from: dead_letter_queue, match: "{}_error"}
      - {from: dead_letter_queue, match: "{}_skipped"}
    consumer: header.MT-Fault-ConsumerType
    reason: [{value: undeliverable, when: *skipped}, error]
    type: header.MT-Fault-ExceptionType
    text: header.MT-Fault-Message
    trace: header.MT-Fault-StackTrace
    time: header.MT-Fault-Timestamp
    retries: header.MT-Fault-RetryCount
    # Not MT-Fault-Address, which the sender set.
    strip_always: [MT-Reason, MT-Fault-ExceptionType, MT-Fault-Message, MT-Fault-StackTrace,
                   MT-Fault-Timestamp, MT-Fault-InputAddress, MT-Fault-ConsumerType,
                   MT-Fault-MessageType, MT-Fault-RetryCount, MT-Fault-RedeliveryCount,
                   MT-Redelivery-Count]
    counters: body./headers/MT-Redelivery-Count
