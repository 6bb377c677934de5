-- $1 a person's keys, $2 erasures or replays, $3 the window in seconds
-- A job counts until it has ended, and for a window after it was due to begin. One that ended
-- without sending anything does not count.
SELECT coalesce(sum(u.letters), 0)::int8, coalesce(sum(u.amount), 0)::text
  FROM unapproved u
 WHERE u.person && $1::int8[] AND u.is_erasure = $2::bool
   AND coalesce((SELECT CASE WHEN ended_at IS NULL THEN true
                             WHEN published + in_doubt = 0 THEN false END
                   FROM job WHERE job.id = u.id),
                u.begins_at > now() - make_interval(secs => $3::float8));
