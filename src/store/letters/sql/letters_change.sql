-- $1 ids, then each letter's $2 state, $3 doubt, $4 revision, $5 job, $6 prior state; for those that
-- a job claims, $7 target and $8 to $10 the digests of what it sends; $11 the time
UPDATE letter l
   SET state = c.state, doubt = c.doubt, revision = c.revision, job = c.job,
       prior_state = nullif(c.prior_state, 0), target = coalesce(c.target, l.target),
       sent_at = CASE WHEN c.target IS NULL THEN l.sent_at ELSE $11::timestamptz END,
       sent_body = CASE WHEN c.target IS NULL THEN l.sent_body ELSE c.body END,
       sent_correlation = CASE WHEN c.target IS NULL THEN l.sent_correlation ELSE c.correlation END,
       sent_key = CASE WHEN c.target IS NULL THEN l.sent_key ELSE c.key END
  FROM unnest($1::uuid[], $2::int8[], $3::int8[], $4::int8[], $5::uuid[], $6::int8[], $7::int8[],
              $8::int8[], $9::int8[], $10::int8[])
       AS c (id, state, doubt, revision, job, prior_state, target, body, correlation, key)
 WHERE l.id = c.id AND l.id = ANY($1);
