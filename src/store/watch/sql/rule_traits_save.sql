-- $1 to $7 the columns below, $8 microseconds to keep them. `at` is by dlo's clock, as the times of
-- arrival are.
INSERT INTO rule_trait AS t (key, at, sends, out_since, out_before, strangers, last_stranger,
                             expires_at)
SELECT *, now() + $8::int8 * interval '1 microsecond'
  FROM unnest($1::int8[], $2::timestamptz[], $3::int8[], $4::int8[], $5::int8[], $6::int8[],
              $7::int8[])
    ON CONFLICT (key) DO UPDATE
   SET at = excluded.at, sends = excluded.sends, out_since = excluded.out_since,
       out_before = excluded.out_before, strangers = excluded.strangers,
       last_stranger = excluded.last_stranger,
       expires_at = greatest(t.expires_at, excluded.expires_at);
