-- $1 id, then the columns in their order here
UPDATE block SET dictionaries = $2::int8[], hashes = $3::int4[], directory = $4::bytea
 WHERE id = $1::uuid;
