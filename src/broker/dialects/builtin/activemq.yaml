# The bookkeeping of ActiveMQ Classic and Artemis. broker/activemq/dialects.c reads it.
dialects:
  activemq:
    brokers: [activemq]
    strip_always: [dlqDeliveryFailureCause, originalExpiration, originalDeliveryMode, redeliveryDelay,
                   AMQ_SCHEDULED_*, scheduledJobId]
  artemis:
    brokers: [activemq]
    strip_always: [_AMQ_ORIG_*, _AMQ_ACTUAL_EXPIRY, _AMQ_DUPL_ID, _AMQ_SCHED_DELIVERY,
                   _AMQ_ROUTING_TYPE, __HDR_*, __AMQ_CID, JMSXDeliveryCount]
