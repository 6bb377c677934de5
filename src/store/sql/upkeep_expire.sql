-- $1 the oldest letter that waits to be paired, $2 chunk size, $3 the oldest pair key that stays,
-- $4 the oldest copy that stays
WITH parts AS (
    DELETE FROM unpaired
     WHERE ctid = ANY(ARRAY(SELECT ctid FROM unpaired WHERE letter < $1::uuid
                             LIMIT $2::int8 FOR UPDATE SKIP LOCKED))
    RETURNING 1
), parts_by_id AS (
    DELETE FROM unpaired_by_id
     WHERE ctid = ANY(ARRAY(SELECT ctid FROM unpaired_by_id WHERE letter < $1
                             LIMIT $2 FOR UPDATE SKIP LOCKED))
    RETURNING 1
), pieces AS (
    DELETE FROM import_piece WHERE stored_at < now() - interval '1 hour'
), pair_keys AS (
    DELETE FROM pair_key
     WHERE key = ANY(ARRAY(SELECT key FROM pair_key WHERE used_at < $3::timestamptz
                            LIMIT $2 FOR UPDATE SKIP LOCKED))
    RETURNING 1
), copies AS (
    DELETE FROM copy_sent
     WHERE ctid = ANY(ARRAY(SELECT ctid FROM copy_sent WHERE sent_at < $4::timestamptz
                             LIMIT $2 FOR UPDATE SKIP LOCKED))
    RETURNING 1
), events AS (
    DELETE FROM event
     WHERE id = ANY(ARRAY(SELECT id FROM event WHERE at < now() - interval '7 days'
                           LIMIT $2 FOR UPDATE SKIP LOCKED))
    RETURNING 1
)
SELECT greatest((SELECT count(*) FROM parts), (SELECT count(*) FROM parts_by_id),
                (SELECT count(*) FROM pair_keys), (SELECT count(*) FROM copies),
                (SELECT count(*) FROM events));
