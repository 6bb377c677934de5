-- $1 rule, $2 done, $3 exhausted, $4 too old, $5 unsendable, $6 error, $7 microseconds to rest,
-- $8 the causes of the exhausted
WITH told AS (
    INSERT INTO event (kind, subject)
    SELECT DISTINCT 'rule_exhausted', lpad(to_hex(id), 16, '0') FROM unnest($8::int8[]) AS id
)
UPDATE rule
   SET done = done + $2::int8, exhausted = exhausted + $3::int8, too_old = too_old + $4::int8,
       unsendable = unsendable + $5::int8, last_error = coalesce($6::text, last_error),
       failed_job = CASE WHEN $6 IS NULL THEN failed_job END,
       last_at = CASE WHEN $2 + $3 + $4 + $5 > 0 THEN now() ELSE last_at END,
       rests_until = greatest(rests_until, now() + $7::int8 * interval '1 microsecond')
 WHERE name = $1::text;
