-- $1 origins
SELECT id, origin FROM cause WHERE origin = ANY($1::int8[]);
