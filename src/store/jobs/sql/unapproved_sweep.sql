-- No window is longer than 7 days.
DELETE FROM unapproved u
 WHERE begins_at < now() - interval '7 days'
   AND NOT EXISTS (SELECT FROM job WHERE job.id = u.id AND ended_at IS NULL);
