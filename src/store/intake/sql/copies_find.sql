-- $1 arrivals, $2 the digests of their messages. Only a few copies of each are looked at.
SELECT new.arrival, same.*
  FROM unnest($1::uuid[], $2::int8[]) AS new (arrival, message),
       LATERAL (SELECT job, sent_at, broker, queue, correlation, key
                  FROM copy_sent
                 WHERE message = new.message
                 ORDER BY sent_at DESC LIMIT 16) same
 ORDER BY same.sent_at DESC;
