-- $1 job, $2 letters. One row for each, in their order.
SELECT coalesce((SELECT redirect FROM job_redirect WHERE job = $1::uuid AND letter = given.id), 0)
  FROM unnest($2::uuid[]) WITH ORDINALITY AS given (id, place)
 ORDER BY place;
