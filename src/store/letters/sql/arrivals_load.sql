-- $1 letter ids. The place of a letter among them, and the kind and the id of each of its parts.
SELECT wanted.place - 1, kind, coalesce(arrival, letter)
  FROM unnest($1::uuid[]) WITH ORDINALITY AS wanted (letter, place)
  JOIN (SELECT id AS letter, kind, arrival
          FROM letter,
               LATERAL (VALUES (1, report_block, report_arrival), (2, copy_block, copy_arrival))
                       AS part (kind, block, arrival)
         WHERE id = ANY($1) AND block IS NOT NULL
         UNION ALL
        SELECT letter, kind, arrival FROM old_part WHERE letter = ANY($1)) AS found USING (letter)
 -- An imported or restored letter brought its arrivals as entries.
 WHERE arrival IS DISTINCT FROM '00000000-0000-0000-0000-000000000000'
 ORDER BY 3;
