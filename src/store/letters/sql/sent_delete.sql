-- $1 the hashes of message ids, $2 letters
DELETE FROM sent
 WHERE ctid = ANY(ARRAY(SELECT (SELECT ctid FROM sent s
                                 WHERE (s.message_id, s.letter) = (gone.message_id, gone.letter))
                          FROM unnest($1::int8[], $2::uuid[]) AS gone (message_id, letter)));
