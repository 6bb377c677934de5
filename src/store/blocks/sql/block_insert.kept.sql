-- One row of block_copy.
INSERT INTO block (id, last_at, dictionaries, hashes, directory, content)
VALUES ($1, $2, $3, $4, $5, $6);
