-- One row of unpaired_copy.
INSERT INTO unpaired (key, origin, tag, letter, kind, was_near_miss)
VALUES ($1, $2, $3, $4, $5, $6);
