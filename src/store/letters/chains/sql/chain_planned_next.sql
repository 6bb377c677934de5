-- $1 job, $2 the first letter of the row to go on after
SELECT letters FROM job_plan WHERE job = $1::uuid AND first > $2::uuid ORDER BY first LIMIT 1;
