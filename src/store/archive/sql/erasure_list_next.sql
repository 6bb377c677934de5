-- $1 list, $2 the most letters, $3 about the most bytes
SELECT array_agg(letter ORDER BY letter)
  FROM (SELECT letter, sum(bytes) OVER (ORDER BY letter) - bytes AS before
          FROM (SELECT letter, bytes FROM erasure_list_letter WHERE list = $1::uuid
                 ORDER BY letter LIMIT $2::int8) AS first) AS added
 WHERE before < $3::int8;
