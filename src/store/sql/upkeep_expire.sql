-- $1 the oldest letter whose dedupe key stays, $2 the oldest that waits to be paired, $3 chunk size
WITH keys AS (
    DELETE FROM dedupe
     WHERE key = ANY(ARRAY(SELECT key FROM dedupe WHERE letter < $1::uuid
                              AND (passed_by IS NULL OR passed_by < $1)
                            LIMIT $3::int8 FOR UPDATE SKIP LOCKED))
    RETURNING 1
), parts AS (
    DELETE FROM unpaired
     WHERE ctid = ANY(ARRAY(SELECT ctid FROM unpaired WHERE letter < $2::uuid
                             LIMIT $3 FOR UPDATE SKIP LOCKED))
    RETURNING 1
), parts_by_id AS (
    DELETE FROM unpaired_by_id
     WHERE ctid = ANY(ARRAY(SELECT ctid FROM unpaired_by_id WHERE letter < $2
                             LIMIT $3 FOR UPDATE SKIP LOCKED))
    RETURNING 1
), pieces AS (
    DELETE FROM import_piece WHERE stored_at < now() - interval '1 hour'
), events AS (
    DELETE FROM event
     WHERE id = ANY(ARRAY(SELECT id FROM event WHERE at < now() - interval '7 days'
                           LIMIT $3 FOR UPDATE SKIP LOCKED))
    RETURNING 1
)
SELECT greatest((SELECT count(*) FROM keys), (SELECT count(*) FROM parts),
                (SELECT count(*) FROM parts_by_id), (SELECT count(*) FROM events));
