-- $1 keys, all different and sorted, so that writers who share some cannot deadlock.
-- Returns those that earlier parts have.
WITH locked AS (
    INSERT INTO pair_key (key, used_at)
    SELECT key, now() FROM unnest((SELECT $1::int8[])) AS key
        ON CONFLICT (key) DO UPDATE SET used_at = excluded.used_at, is_shared = true
    RETURNING key, is_shared
)
SELECT ARRAY(SELECT key FROM locked WHERE is_shared ORDER BY key);
