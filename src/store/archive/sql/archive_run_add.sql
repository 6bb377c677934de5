-- $1 id, $2 actor, $3 note, $4 automatic, $5 and $6 the times for handled and open letters, $7 total,
-- $8 an error that is known already, or NULL
WITH old AS (DELETE FROM archive_run WHERE ended_at < now() - interval '90 days')
INSERT INTO archive_run (id, actor, note, automatic, handled_before, open_before, total, error)
SELECT $1::uuid, $2::text, $3::text, $4::bool, $5::timestamptz, $6::timestamptz, $7::int8,
       coalesce($8::text, '')
 WHERE NOT ($4 AND EXISTS (SELECT FROM archive_run WHERE ended_at IS NULL));
