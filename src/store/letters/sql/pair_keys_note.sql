-- $1 keys
INSERT INTO pair_key (key, used_at)
SELECT DISTINCT key, now() FROM unnest($1::int8[]) AS key ORDER BY key
    ON CONFLICT (key) DO UPDATE SET used_at = excluded.used_at;
