-- $1 ids
SELECT dictionaries, hashes, directory FROM block WHERE id = ANY($1::uuid[]);
