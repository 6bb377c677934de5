-- One row of part_copy.
INSERT INTO part (letter, dictionary, kind, arrival, content) VALUES ($1, $2, $3, $4, $5);
