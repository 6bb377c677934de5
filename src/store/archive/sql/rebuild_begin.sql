-- $1 month, $2 and $3 the bounds of its ids
SELECT rebuild_begin($1::int4, $2::uuid, $3::uuid);
