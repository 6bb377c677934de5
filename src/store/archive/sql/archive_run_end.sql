-- $1 id, $2 state, $3 error. Nobody is watching an automatic run, so its failure is an event.
WITH ended AS (
    UPDATE archive_run SET state = $2::int8, error = $3::text, ended_at = now()
     WHERE id = $1::uuid
    RETURNING automatic, state
)
INSERT INTO event (kind, subject) SELECT 'archive_failed', $3 FROM ended WHERE automatic AND state = 4;
