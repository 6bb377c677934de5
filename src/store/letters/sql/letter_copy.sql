COPY letter (id, cause, origin, failed_at, revision, replay_count, size, state, reason, doubt, job,
             previous, report_block, copy_block, report_arrival, copy_arrival, confirmation)
FROM STDIN (FORMAT binary);
