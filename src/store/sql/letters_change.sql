-- $1 ids, then each letter's $2 state, $3 doubt, $4 revision, $5 job, $6 prior state; for those that
-- a job claims, $7 target and $8 the digest of the body; $9 the time
UPDATE letter l
   SET state = c.state, doubt = c.doubt, revision = c.revision, job = c.job,
       prior_state = nullif(c.prior_state, 0), target = coalesce(c.target, l.target),
       sent_body = coalesce(c.sent_body, l.sent_body),
       sent_at = CASE WHEN c.target IS NULL THEN l.sent_at ELSE $9::timestamptz END
  FROM unnest($1::uuid[], $2::int8[], $3::int8[], $4::int8[], $5::uuid[], $6::int8[], $7::int8[],
              $8::int8[]) AS c (id, state, doubt, revision, job, prior_state, target, sent_body)
 WHERE l.id = c.id AND l.id = ANY($1);
