-- The oldest open letter, and how many jobs run, are paused and await approval.
SELECT (SELECT id FROM letter_now WHERE stored_state = 1 AND NOT is_held ORDER BY id LIMIT 1),
       count(*) FILTER (WHERE state = 2), count(*) FILTER (WHERE state = 3),
       count(*) FILTER (WHERE state = 6)
  FROM job
 WHERE state IN (2, 3, 6);
