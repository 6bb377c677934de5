-- $1 id, $2 error or '', $3 receipt. A run may have been queued with an error, which then stands.
-- Nobody is watching an automatic run, so its failure is an event.
WITH ended AS (
    UPDATE archive_run
       SET state = CASE WHEN $2::text = '' AND error = '' THEN 3 ELSE 4 END,
           error = CASE WHEN $2 = '' THEN error ELSE $2 END, receipt = $3::bytea, ended_at = now()
     WHERE id = $1::uuid
    RETURNING automatic, state
)
INSERT INTO event (kind, subject) SELECT 'archive_failed', $2 FROM ended WHERE automatic AND state = 4;
