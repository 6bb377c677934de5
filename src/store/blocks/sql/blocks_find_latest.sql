-- As blocks_find, with the limit for each hash. A producer may give every message one id, so no
-- more than a thousand blocks are compared.
SELECT DISTINCT ON (id) dictionaries, hashes, directory
  FROM (SELECT DISTINCT unnest($1::int4[])) AS wanted (hash),
       LATERAL (SELECT *
                  FROM (SELECT id, last_at, dictionaries, hashes, directory
                          FROM block
                         WHERE hashes @> ARRAY[hash] AND id >= $2::uuid AND id < $3::uuid
                           AND last_at >= $4::timestamptz
                         LIMIT 1000) AS compared
                 ORDER BY last_at DESC
                 LIMIT $5::int8) AS latest;
