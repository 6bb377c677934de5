-- Keep its plan.
-- $1 arrivals, $2 their origins, $3 the hashes of their message ids.
-- The newest letter with that id that was, or may have been, sent there: replaying, replayed, died
-- again, or unconfirmed. Only a few are looked at, since a producer may give every message one id.
-- The subquery hides the array's size, for which PostgreSQL would plan afresh each time.
SELECT DISTINCT ON (new.arrival) new.arrival, l.id, l.replay_count, l.job
  FROM unnest((SELECT $1::uuid[]), $2::int8[], $3::int8[]) AS new (arrival, origin, hash),
       LATERAL (SELECT letter FROM lookup WHERE hash = new.hash ORDER BY letter DESC LIMIT 8) same,
       LATERAL (SELECT * FROM letter WHERE id = same.letter LIMIT 1) l
 WHERE l.target = new.origin AND (l.state IN (2, 3, 4) OR l.doubt = 1)
 ORDER BY new.arrival, l.state = 4, l.id DESC;
