-- $1 rule, $2 about the most letters to take
WITH due AS (
    SELECT ctid, cardinality(letters) AS size,
           sum(cardinality(letters)) OVER (ORDER BY due_at ROWS UNBOUNDED PRECEDING) AS total
      FROM (SELECT ctid, due_at, letters FROM rule_match
             WHERE rule = $1::text AND due_at <= now() ORDER BY due_at LIMIT $2::int8) AS first
)
DELETE FROM rule_match
 WHERE ctid = ANY(ARRAY(SELECT ctid FROM due WHERE total - size < $2))
RETURNING revision, letters;
