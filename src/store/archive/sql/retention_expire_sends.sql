-- $1 the oldest deletion whose send stays, $2 chunk size
DELETE FROM deleted_send
 WHERE id = ANY(ARRAY(SELECT id FROM deleted_send WHERE deleted_at < $1::timestamptz
                       LIMIT $2::int8 FOR UPDATE SKIP LOCKED))
RETURNING 1;
