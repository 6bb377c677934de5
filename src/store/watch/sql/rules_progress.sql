-- $1 rules; a row for each, in their order. Why a job left a letter open is read from that job,
-- where an erasure finds it.
SELECT coalesce((SELECT sum(cardinality(letters)) FROM rule_match WHERE rule = name), 0)
       + coalesce(posts.letters, 0)
       + coalesce(total - published - failed - skipped - cancelled - in_doubt, 0),
       done + coalesce(published, 0), exhausted, too_old,
       unsendable + coalesce(failed + in_doubt + unrepaired + cancelled, 0),
       jobs, last_job, last_at,
       coalesce((SELECT reason FROM job_failure WHERE job = last_job ORDER BY letter LIMIT 1),
                (SELECT reason FROM job_failure WHERE job = failed_job ORDER BY letter LIMIT 1),
                last_error)
  FROM unnest($1::text[]) WITH ORDINALITY AS wanted (name, place)
  LEFT JOIN rule USING (name)
  LEFT JOIN job ON job.id = last_job
  LEFT JOIN (SELECT rule AS name, count(*) AS letters FROM compensation GROUP BY 1) AS posts
       USING (name)
 ORDER BY place;
