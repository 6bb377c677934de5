-- $1 arrivals, $2 the hashes of their message ids. The letters with that id that a job has claimed.
-- Only a few are looked at, since a producer may give every message one id.
-- The subquery hides the array's size, for which PostgreSQL would plan afresh each time.
SELECT new.arrival, same.letter
  FROM unnest((SELECT $1::uuid[]), $2::int8[]) AS new (arrival, hash),
       LATERAL (SELECT letter FROM sent WHERE message_id = new.hash ORDER BY letter DESC LIMIT 8) same
 WHERE EXISTS (SELECT FROM sent);
