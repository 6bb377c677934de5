-- $1 keys
SELECT key, at, sends, out_since, out_before, strangers, last_stranger
  FROM rule_trait
 WHERE key = ANY($1::int8[]);
