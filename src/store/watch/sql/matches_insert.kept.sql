-- For each letter that a rule matched: $1 the rule, $2 its delay in microseconds, $3 the letter's
-- revision, $4 its id. For each that a rate alert matched: $5 the alert, $6 the letter's cause.
-- $7 is the jitter: the share by which a delay may grow.
WITH arrivals AS (
    INSERT INTO alert_arrival (alert, causes)
    SELECT alert, array_agg(cause)
      FROM unnest($5::text[], $6::int8[]) AS new (alert, cause)
     GROUP BY alert
)
INSERT INTO rule_match (rule, due_at, revision, letters)
SELECT rule, now() + delay * (1 + random() * $7::float8) * interval '1 microsecond', revision,
       array_agg(letter)
  FROM unnest($1::text[], $2::int8[], $3::int8[], $4::uuid[]) AS new (rule, delay, revision, letter)
 GROUP BY rule, delay, revision;
