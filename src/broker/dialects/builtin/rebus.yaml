dialects:
  rebus:
    brokers: [rabbitmq]
    when: [header.rbs2-error-details, header.rbs2-source-queue]
    parks_in: [error]
    origin: header.rbs2-source-queue
    reason: error
    trace:
      # Until version 7, one exception holds those of all attempts.
      - {from: header.rbs2-error-details, match: "System.AggregateException*"}
      # Since 8 it is "5 unhandled exceptions: TIME: FIRST", a blank line, "TIME: SECOND" and so on,
      - {from: header.rbs2-error-details, match: "* unhandled exceptions: *: {}\r\n\r\n*"}
      - {from: header.rbs2-error-details, match: "* unhandled exceptions: *: {}\n\n*"}
      - {from: header.rbs2-error-details, match: "* unhandled exceptions: *: {}"}
      # or "MESSAGE: EXCEPTION" for a message that was not tried.
      - from: header.rbs2-error-details
        match: "*: {}"
        when: {from: header.rbs2-error-details, match: "*: *Exception: *"}
      - header.rbs2-error-details
    attempts: {from: header.rbs2-error-details, match: "{} unhandled exceptions*"}
    strip: [rbs2-error-details, rbs2-source-queue]
    strip_always: [rbs2-delivery-count, rbs2-defer-count]
