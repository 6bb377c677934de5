-- $1 arrivals, $2 their origins, $3 the hashes of their message ids.
-- The letters with that id that a job claimed for that origin: the newest first, and those that
-- died again last. Only a few are looked at, since a producer may give every message one id.
-- The subquery hides the array's size, for which PostgreSQL would plan afresh each time.
SELECT new.arrival, l.*
  FROM unnest((SELECT $1::uuid[]), $2::int8[], $3::int8[]) AS new (arrival, origin, hash),
       LATERAL (SELECT letter FROM lookup WHERE hash = new.hash ORDER BY letter DESC LIMIT 8) same,
       LATERAL (SELECT * FROM letter_send WHERE id = same.letter LIMIT 1) l
 WHERE l.target = new.origin
 ORDER BY new.arrival, l.state = 4, l.id DESC;
