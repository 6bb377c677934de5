COPY letter (id, cause, origin, failed_at, revision, replay_count, size, state, reason, doubt, job,
             previous)
FROM STDIN (FORMAT binary);
