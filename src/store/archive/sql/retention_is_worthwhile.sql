-- $1 month, $2 letters and $3 bytes that were deleted, $4 and $5 the bounds of its ids
-- Copying what stays pays once a fifth of the month is gone, by count or by size, and that is more
-- than 128 KiB. A copy that a lost replica left is made anew.
SELECT CASE
       WHEN EXISTS (SELECT FROM rebuild_tables($1::int4) WHERE to_regclass(copy) IS NOT NULL) THEN true
       WHEN $3::int8 + 400 * $2::int8 < 131072 THEN false
       WHEN 4 * $2 >= (SELECT coalesce(sum(letters), 0) FROM counter WHERE month = $1) THEN true
       -- This spares the sum below: letters seldom take more on disk than their size.
       WHEN 8 * $3 < (SELECT pg_table_size(live::regclass) FROM rebuild_tables($1)
                       WHERE parent = 'block') THEN false
       ELSE 4 * $3 >= (SELECT sum(size) FROM letter WHERE id >= $4::uuid AND id < $5::uuid)
       END;
