WITH words AS (UPDATE erasure_words SET taken = true WHERE NOT taken),
     letters AS (UPDATE erasure SET taken = true WHERE NOT taken)
SELECT FROM erasure UNION ALL SELECT FROM erasure_words LIMIT 1;
