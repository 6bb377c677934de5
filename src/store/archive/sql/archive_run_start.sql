-- The oldest run that has not ended, which a lost replica may have begun.
UPDATE archive_run
   SET state = 2
 WHERE id = (SELECT id FROM archive_run WHERE ended_at IS NULL ORDER BY id LIMIT 1)
RETURNING id, actor, note, automatic, handled_before, open_before;
