-- Keep its plan.
-- $1 origins. They share 64 locks, so that a batch cannot fill PostgreSQL's lock table.
SELECT pg_advisory_xact_lock(1684827907, slot)
  FROM (SELECT DISTINCT (origin & 63)::int4 AS slot FROM unnest($1::int8[]) AS origin
         ORDER BY slot) AS sorted;
