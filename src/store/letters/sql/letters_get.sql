-- $1 to $3 the ids, as db_id_set gives them
SELECT id, size, report_block, copy_block, has_old_parts, cause, state, revision, doubt, job, previous,
       replay_count, reason, failed_at, broker, queue, confirmation
  FROM letter_view
 WHERE id = ANY((SELECT $1::uuid[])::uuid[]) AND id BETWEEN $2::uuid AND $3::uuid
 ORDER BY id;
