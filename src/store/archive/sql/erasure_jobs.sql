-- The jobs that have not ended: how many letters each has yet to send, and how many of those were
-- erased.
SELECT id, pending.*
  FROM job,
       LATERAL (SELECT count(*),
                       count(*) FILTER (WHERE (SELECT taken FROM erasure e WHERE e.letter = l.id))
                  FROM job_chunk c, unnest(c.letters) AS l (id)
                 WHERE c.job = job.id) AS pending
 WHERE ended_at IS NULL
 ORDER BY id;
