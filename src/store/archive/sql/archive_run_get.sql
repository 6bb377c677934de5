-- $1 id, or NULL for the latest
SELECT id, state, actor, total, moved, stayed, error, ended_at, receipt
  FROM archive_run
 WHERE $1::uuid IS NULL OR id = $1
 ORDER BY id DESC
 LIMIT 1;
