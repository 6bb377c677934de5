# Dramatiq rejects into QUEUE.XQ. The body has the traceback of the attempt before the last.
dialects:
  dramatiq:
    brokers: [rabbitmq]
    when:
      - {from: body, match: '{"queue_name"*', when: body./actor_name}
      - {from: dead_letter_queue, match: "*.XQ", when: body./actor_name}
    parks_in: ["*.XQ"]
    origin: {from: dead_letter_queue, match: "{}.XQ"}
    never_origin: ["*.DQ"]
    trace: body./options/traceback
    counters: [body./options/retries]
