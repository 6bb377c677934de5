dialects:
  nservicebus:
    brokers: [rabbitmq]
    when: header.NServiceBus.FailedQ
    parks_in: [error]
    origin: header.NServiceBus.FailedQ
    consumer: header.NServiceBus.ProcessingEndpoint
    reason: error
    type: header.NServiceBus.ExceptionInfo.ExceptionType
    text: header.NServiceBus.ExceptionInfo.Message
    trace: header.NServiceBus.ExceptionInfo.StackTrace
    time: header.NServiceBus.TimeOfFailure
    # With a Retries.Timestamp that is over a day old, a message gets no delayed retry.
    strip_always: [NServiceBus.FailedQ, NServiceBus.ExceptionInfo.*, NServiceBus.TimeOfFailure,
                   NServiceBus.Retries, NServiceBus.Retries.Timestamp, NServiceBus.FLRetries]
