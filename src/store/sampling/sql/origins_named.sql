-- $1 brokers, $2 their queues
SELECT id FROM origin WHERE (broker, queue) IN (SELECT * FROM unnest($1::text[], $2::text[]));
