-- As sent_find, for the letters that are still to be converted.
SELECT new.arrival, same.letter
  FROM unnest($1::uuid[], $2::int8[]) AS new (arrival, hash),
       LATERAL ((SELECT letter FROM old_lookup WHERE hash = new.hash ORDER BY letter DESC LIMIT 8)
                UNION
                (SELECT letter FROM sent WHERE message_id = new.hash ORDER BY letter DESC LIMIT 8)) same;
