-- One row of letter_copy.
INSERT INTO letter (id, cause, origin, failed_at, revision, replay_count, size, state, reason, doubt,
                    job, previous)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12);
