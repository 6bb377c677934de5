-- $1 keys, $2 sends, $3 times. They are by dlo's clock, as the times of arrival are.
INSERT INTO rule_send AS s (key, sends, sent_at)
SELECT key, max(sends), min(at)
  FROM unnest($1::uuid[], $2::int8[], $3::timestamptz[]) AS new (key, sends, at)
 GROUP BY key
 ORDER BY key
    ON CONFLICT (key) DO UPDATE SET sends = excluded.sends, sent_at = excluded.sent_at
 WHERE excluded.sends > s.sends;
