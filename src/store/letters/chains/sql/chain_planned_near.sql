-- $1 job, $2 letters. The rows of its plan that would hold them.
SELECT letters
  FROM job_plan
 WHERE job = $1::uuid
   AND first = ANY(ARRAY(SELECT DISTINCT (SELECT first FROM job_plan
                                           WHERE job = $1::uuid AND first <= wanted.id
                                           ORDER BY first DESC LIMIT 1)
                           FROM unnest($2::uuid[]) AS wanted (id)))
 ORDER BY first;
