-- One row of letter_copy.
INSERT INTO letter (id, cause, origin, failed_at, revision, replay_count, size, state, reason, doubt,
                    job, previous, report_block, copy_block, report_arrival, copy_arrival,
                    confirmation)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17);
