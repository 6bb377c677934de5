-- $1 discard, $2 chunk, $3 letters
INSERT INTO discard_chunk (discard, chunk, letters) VALUES ($1::uuid, $2::uuid, $3::uuid[]);
