-- $1 the last letter that was listed, $2 limit
SELECT content, letter FROM erasure WHERE taken AND letter > $1::uuid ORDER BY letter LIMIT $2::int8;
