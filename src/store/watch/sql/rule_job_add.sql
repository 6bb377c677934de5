-- $1 rule, $2 its new job. Adds up the job before, which has ended.
UPDATE rule
   SET (done, unsendable, failed_job) =
       (SELECT rule.done + coalesce(sum(published), 0),
               rule.unsendable + coalesce(sum(failed + in_doubt + unrepaired + cancelled), 0),
               CASE WHEN sum(failed + in_doubt + unrepaired) > 0 THEN last_job ELSE failed_job END
          FROM job
         WHERE id = last_job),
       last_job = $2::uuid, jobs = jobs + 1, last_at = now()
 WHERE name = $1::text;
