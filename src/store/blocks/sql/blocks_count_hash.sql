-- $1 hash, $2 and $3 the bounds of the ids, $4 how many blocks to look at
SELECT coalesce(sum(parts), 0)::int8
  FROM (SELECT cardinality(array_positions(hashes, $1::int4)) AS parts
          FROM block
         WHERE hashes @> ARRAY[$1::int4] AND id >= $2::uuid AND id < $3::uuid
         LIMIT $4::int8) AS found;
