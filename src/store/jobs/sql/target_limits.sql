-- $1 targets, $2 the earliest finding that counts, or NULL. A limit may be raised, so after a day
-- it has to be found again.
SELECT array_position($1::int8[], target) - 1, depth
  FROM target_limit
 WHERE target = ANY($1) AND found_at > greatest($2::timestamptz, now() - interval '1 day');
