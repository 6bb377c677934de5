-- $1 hashes, $2 and $3 the bounds of the ids, $4 how many for each hash
SELECT letter, hash
  FROM unnest($1::int8[]) AS wanted (hash),
       LATERAL (SELECT DISTINCT letter FROM old_lookup
                 WHERE old_lookup.hash = wanted.hash AND letter > $2::uuid AND letter < $3::uuid
                 ORDER BY letter DESC LIMIT $4::int8) AS found;
