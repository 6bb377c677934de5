-- $1 ids, $2 states, $3 doubts, $4 revisions, $5 jobs, $6 whether each brings its whole timeline,
-- $7 confirmations
WITH new AS (
    SELECT * FROM unnest($1::uuid[], $2::int8[], $3::int8[], $4::int8[], $5::uuid[], $6::bool[],
                         $7::int8[])
                  AS new (id, state, doubt, revision, job, has_timeline, confirmation)
), entries AS (
    DELETE FROM timeline WHERE letter = ANY(ARRAY(SELECT id FROM new WHERE has_timeline))
), arrivals AS (
    UPDATE old_part SET arrival = '00000000-0000-0000-0000-000000000000'
     WHERE letter = ANY(ARRAY(SELECT id FROM new WHERE has_timeline))
)
UPDATE letter l
   SET state = new.state, doubt = new.doubt, revision = new.revision, job = new.job,
       confirmation = nullif(new.confirmation, 0),
       report_arrival = CASE WHEN has_timeline THEN '00000000-0000-0000-0000-000000000000'
                             ELSE l.report_arrival END,
       copy_arrival = CASE WHEN has_timeline THEN '00000000-0000-0000-0000-000000000000'
                           ELSE l.copy_arrival END
  FROM new
 WHERE l.id = new.id AND l.id = ANY($1);
