-- $1 letters, $2 the arrivals that complete them, $3 their sizes; from a report also $4 cause,
-- $5 reason, $6 time of failure and $7 origin, which a drained copy may not have known.
-- Returns the cause and the time as they were and as they are.
UPDATE letter l
   SET revision = l.revision + 1, size = l.size + c.size, cause = coalesce(c.cause, l.cause),
       reason = coalesce(c.reason, l.reason), failed_at = coalesce(c.failed_at, l.failed_at),
       origin = coalesce(c.origin, l.origin)
  FROM unnest($1::uuid[], $2::uuid[], $3::int8[], $4::int8[], $5::int8[], $6::timestamptz[],
              $7::int8[]) AS c (id, arrival, size, cause, reason, failed_at, origin)
  JOIN letter was ON was.id = c.id AND was.id = ANY($1)
 WHERE l.id = c.id AND l.id = ANY($1)
RETURNING c.arrival, l.state, was.cause, was.failed_at, l.cause, l.failed_at;
