-- $1 the word to go on after, or NULL, $2 limit. The words, and all that erasures' queries named.
SELECT ARRAY(SELECT DISTINCT word
               FROM erasure_words, unnest(words || named) AS word
              WHERE taken AND ($1::int8 IS NULL OR word > $1)
              ORDER BY word
              LIMIT $2::int8),
       ARRAY(SELECT DISTINCT unnest(named) FROM erasure_words WHERE taken ORDER BY 1);
