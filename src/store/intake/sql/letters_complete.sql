-- $1 letters, $2 the arrivals that complete them, $3 their sizes, $4 their blocks; from a report also
-- $5 cause, $6 reason, $7 time of failure and $8 origin, which a drained copy may not have known.
-- Returns the cause and the time as they were and as they are.
UPDATE letter l
   SET revision = l.revision + 1, size = l.size + c.size, cause = coalesce(c.cause, l.cause),
       reason = coalesce(c.reason, l.reason), failed_at = coalesce(c.failed_at, l.failed_at),
       origin = coalesce(c.origin, l.origin),
       report_block = CASE WHEN c.cause IS NULL THEN l.report_block ELSE c.block END,
       report_arrival = CASE WHEN c.cause IS NULL THEN l.report_arrival ELSE c.arrival END,
       copy_block = CASE WHEN c.cause IS NULL THEN c.block ELSE l.copy_block END,
       copy_arrival = CASE WHEN c.cause IS NULL THEN c.arrival ELSE l.copy_arrival END
  FROM unnest($1::uuid[], $2::uuid[], $3::int8[], $4::uuid[], $5::int8[], $6::int8[],
              $7::timestamptz[], $8::int8[])
       AS c (id, arrival, size, block, cause, reason, failed_at, origin)
  JOIN letter_now was ON was.id = c.id AND was.id = ANY($1)
 WHERE l.id = c.id AND l.id = ANY($1)
RETURNING c.arrival, was.state, was.cause, was.failed_at, l.cause, l.failed_at;
