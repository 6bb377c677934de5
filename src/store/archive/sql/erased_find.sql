-- $1 keys
SELECT key FROM erased WHERE key = ANY($1::uuid[]) ORDER BY key;
