-- $1 origins. They share 64 locks, so that a batch cannot fill PostgreSQL's lock table. A part of
-- unknown origin, which is 0, may belong to any.
SELECT pg_advisory_xact_lock(1684827907, slot)
  FROM generate_series(0, 63) AS slot
 WHERE 0 = ANY($1::int8[]) OR slot = ANY(ARRAY(SELECT DISTINCT origin & 63 FROM unnest($1) AS origin));
