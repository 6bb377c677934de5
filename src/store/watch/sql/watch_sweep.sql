-- $1 rules, $2 alerts, $3 chunk size. What belongs to neither may be another replica's, whose
-- config is newer, so it stays for a while. Returns the notices given up, and the traits forgotten.
WITH notices AS (
    DELETE FROM outbox WHERE queued_at < now() - interval '3 days' RETURNING 1
), traits AS (
    DELETE FROM rule_trait
     WHERE key = ANY(ARRAY(SELECT key FROM rule_trait WHERE expires_at < now()
                            LIMIT $3::int8 FOR UPDATE SKIP LOCKED))
    RETURNING 1
), matches AS (
    DELETE FROM rule_match WHERE rule <> ALL($1::text[]) AND due_at < now() - interval '1 hour'
), compensations AS (
    DELETE FROM compensation
     WHERE rule <> ALL($1) AND NOT held AND due_at < now() - interval '1 hour'
), unheard AS (
    DELETE FROM event WHERE cardinality($2::text[]) = 0 AND at < now() - interval '5 minutes'
), arrivals AS (
    DELETE FROM alert_arrival WHERE at < now() - interval '5 minutes'
), subjects AS (
    DELETE FROM alert_subject
     WHERE (pending_since IS NULL OR alert <> ALL($2))
       AND greatest(pending_since, told_at, '-infinity') < now() - interval '8 days'
)
SELECT (SELECT count(*) FROM notices), (SELECT count(*) FROM traits);
