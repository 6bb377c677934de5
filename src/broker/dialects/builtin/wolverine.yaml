# With its native dead-lettering Wolverine only rejects. Otherwise it sends a copy with the exception.
dialects:
  wolverine:
    brokers: [rabbitmq, kafka]
    when:
      - {from: header.exception-type, when: [header.exception-stack, header.failed-at]}
      - {from: header.attempts, when: [header.accepted-content-types, header.conversation-id]}
      - {from: dead_letter_queue, match: wolverine-dead-letter-queue}
    parks_in: [wolverine-dead-letter-queue]
    origin:
      - header.wolverine-kafka-retry-source
      - from: header.original-destination
        as: address
        when:
          - {from: header.original-destination, match: "*://queue/*"}
          - {from: header.original-destination, match: "*://topic/*"}
    # After a retry topic, these are positions in that topic.
    partition: {from: header.original-partition, unless: header.wolverine-kafka-retry-source}
    offset: {from: header.original-offset, unless: header.wolverine-kafka-retry-source}
    type: [header.exception-type, header.wolverine-kafka-retry-exception-type]
    text: [header.exception-message, header.wolverine-kafka-retry-exception-message]
    trace: header.exception-stack
    time: header.failed-at
    attempts: [header.wolverine-kafka-retry-attempt, {from: header.attempts, when: header.failed-at}]
    strip:
      - exception-type
      - exception-message
      - exception-stack
      - failed-at
      - original-destination
      - original-partition
      - original-offset
      - wolverine-kafka-retry-*
    reset: [attempts]
    deadline: [header.deliver-by]
