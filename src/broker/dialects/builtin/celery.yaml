# Celery rejects a task, and RabbitMQ dead-letters it. The message has no error.
dialects:
  celery:
    brokers: [rabbitmq]
    when:
      - {from: header.task, when: header.id}
      # Protocol 1 keeps everything in the body.
      - from: property.content_encoding
        match: utf-8
        when: {from: body, match: '*"task"*', when: {from: body./utc, when: body./retries}}
    never_origin: [celery_delayed_*]
    reset: [retries]
    deadline: [header.expires, body./expires]
    counters: [{from: body./retries, unless: header.task}]
