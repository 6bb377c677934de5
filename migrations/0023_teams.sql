-- What tells whose a cause, a job or an audit entry is.

-- A cause of letters without an origin has a row of its own here, with their dead-letter queue.
ALTER TABLE origin ADD found_in text NOT NULL DEFAULT '';

-- The origins of a job's letters, and its targets. A team sees it if it owns them all. None owns 0.
ALTER TABLE job ADD origins int8[] NOT NULL DEFAULT '{0}';

ALTER TABLE audit
    ADD origins int8[] NOT NULL DEFAULT '{0}',
    -- For a read: digests of the latest pages that it counts, so that a repeat adds nothing.
    ADD answers int8[];
CREATE INDEX ON audit (actor, hashtext(query), id) WHERE answers IS NOT NULL;

CREATE FUNCTION origins_of_causes(causes int8[]) RETURNS int8[] LANGUAGE sql STABLE AS $$
    SELECT ARRAY(SELECT DISTINCT coalesce((SELECT origin FROM cause WHERE id = wanted), 0)
                   FROM (SELECT DISTINCT unnest(causes)) AS listed (wanted))
$$;
