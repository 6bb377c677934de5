-- $1 ids
SELECT dictionaries, hashes, directory, id FROM block WHERE id = ANY($1::uuid[]);
