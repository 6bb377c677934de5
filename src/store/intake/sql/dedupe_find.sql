-- $1 keys, $2 arrivals. Those whose key belongs to another letter, with what is known of its report.
SELECT new.arrival, known.letter, known.by_redelivery, known.message IS NOT NULL, known.message,
       known.details, known.failure, known.failed_at
  FROM unnest($1::uuid[], $2::uuid[]) AS new (key, arrival)
  JOIN dedupe known ON known.key = new.key AND known.key = ANY($1)
 WHERE known.letter <> new.arrival;
