-- $1 ids, then each letter's $2 state, $3 doubt, $4 revision, $5 job and $6 confirmation. Any claim
-- on them ends, and leaves in the row what it was to send.
WITH ended AS (
    DELETE FROM hold WHERE letter = ANY((SELECT $1::uuid[])::uuid[]) AND EXISTS (SELECT FROM hold)
    RETURNING *
), changed AS MATERIALIZED (
    SELECT c.*, h.target, h.sent_at, h.sent_body, h.sent_message_id, h.sent_correlation, h.sent_key
      FROM unnest($1::uuid[], $2::int8[], $3::int8[], $4::int8[], $5::uuid[], $6::int8[])
           AS c (id, state, doubt, revision, job, confirmation)
      -- Unlike a left join, it is never planned as a loop over both.
      FULL JOIN ended h ON h.letter = c.id
)
UPDATE letter l
   SET state = c.state, doubt = c.doubt, revision = c.revision, job = c.job,
       confirmation = nullif(c.confirmation, 0),
       target = coalesce(c.target, l.target), sent_at = coalesce(c.sent_at, l.sent_at),
       sent_body = coalesce(c.sent_body, l.sent_body),
       sent_message_id = coalesce(c.sent_message_id, l.sent_message_id),
       sent_correlation = coalesce(c.sent_correlation, l.sent_correlation),
       sent_key = coalesce(c.sent_key, l.sent_key)
  FROM changed c
 WHERE l.id = c.id AND l.id = ANY($1);
