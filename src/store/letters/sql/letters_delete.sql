-- $1 ids. Their rows in `old_lookup`, which has no index by letter, go later.
WITH old_parts AS (
    DELETE FROM old_part WHERE letter = ANY($1::uuid[])
)
DELETE FROM letter WHERE id = ANY($1)
RETURNING id, cause, state, failed_at, report_block, copy_block, sent_message_id;
