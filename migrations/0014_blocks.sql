-- Letters that commit together are stored together: see docs/reference/store-format.md.
-- Nothing here reads or rewrites a letter. The service converts the old rows in the background.

-- A copy that is under way would lack the new columns.
SELECT rebuild_abandon(month) FROM month;
SET LOCAL lock_timeout TO DEFAULT;

-- Under these names a replica of 0.1.0 can no longer store a letter or read one, so it neither
-- writes what this version would miss nor overlooks a letter in a block.
DROP VIEW letter_row, letter_send;
ALTER TABLE letter
    -- Where its parts are.
    ADD report_block uuid, ADD copy_block uuid,
    -- The id minted for each part, which holds its time. NULL is the letter's own id, and zero
    -- means that the letter was imported with its arrivals in its timeline.
    ADD report_arrival uuid, ADD copy_arrival uuid,
    ADD sent_message_id int8,
    -- Some of its parts are still in `old_part`.
    ADD has_old_parts bool NOT NULL DEFAULT true;
ALTER TABLE letter ALTER has_old_parts SET DEFAULT false;
ALTER TABLE part RENAME TO old_part;
ALTER TABLE lookup RENAME TO old_lookup;
-- Nor can it take a job or an archive run, which it would hold up without getting on with it.
ALTER TABLE job RENAME leased_until TO lease_ends_at;
ALTER TABLE archive_lease RENAME leased_until TO lease_ends_at;

-- The months that still have partitions of `old_part` and `old_lookup`.
CREATE TABLE conversion (
    month   int4 PRIMARY KEY,
    done_to uuid -- the last letter that was converted
);
INSERT INTO conversion SELECT month FROM month;

CREATE FUNCTION conversion_finish(done int4) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    suffix text := format('_%s_%s', done / 12, to_char(done % 12 + 1, 'FM00'));
BEGIN
    PERFORM set_config('lock_timeout', '400ms', true);
    LOCK TABLE ONLY old_part, ONLY old_lookup IN ACCESS EXCLUSIVE MODE;
    EXECUTE format('DROP TABLE %I, %I', 'part' || suffix, 'lookup' || suffix);
    DELETE FROM conversion WHERE month = done;
END $$;

CREATE TABLE block (
    id           uuid PRIMARY KEY, -- has the time of its earliest letter
    last_at      timestamptz NOT NULL, -- the time of its latest
    dictionaries int8[],
    hashes       int4[] NOT NULL, -- of message ids, correlation ids, trace ids, keys and positions
    directory    bytea NOT NULL,
    content      bytea NOT NULL
) PARTITION BY RANGE (id);
ALTER TABLE block
    ALTER dictionaries SET STORAGE EXTERNAL, ALTER hashes SET STORAGE EXTERNAL,
    ALTER directory SET STORAGE EXTERNAL, ALTER content SET STORAGE EXTERNAL;
-- Every look-up would read the whole list of pending entries, and one writer would wait to merge it.
CREATE INDEX ON block USING gin (hashes) WITH (fastupdate = off);

CREATE FUNCTION attach_month(parent text, month int4, bounds text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    child text := format('%s_%s_%s', parent, month / 12, to_char(month % 12 + 1, 'FM00'));
BEGIN
    -- Attaching a finished table, unlike CREATE TABLE PARTITION OF, stalls no reader or writer.
    EXECUTE format('CREATE TABLE %I (LIKE %I INCLUDING ALL)', child, parent);
    EXECUTE format('ALTER TABLE %I ATTACH PARTITION %I %s', parent, child, bounds);
END $$;

SELECT attach_month('block', month, pg_get_expr(relpartbound, oid))
  FROM month JOIN pg_class
    ON oid = to_regclass(format('letter_%s_%s', month / 12, to_char(month % 12 + 1, 'FM00')));

-- Each table that has partitions now has a primary key.
DROP FUNCTION ensure_replica_identity;
CREATE OR REPLACE FUNCTION create_month(new_month int4, low uuid, high uuid) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO month VALUES (new_month) ON CONFLICT DO NOTHING;
    IF FOUND THEN
        PERFORM attach_month(parent, new_month, format('FOR VALUES FROM (%L) TO (%L)', low, high))
           FROM unnest(ARRAY['letter', 'block', 'timeline']) AS parent;
    END IF;
END $$;

-- The bodies and the Kafka positions of recent parts, as hashes. Only parts that share one can be
-- halves or repeats of each other, and only their writers wait for each other, on its row.
CREATE TABLE pair_key (
    key       int8 PRIMARY KEY,
    used_at   timestamptz NOT NULL,
    is_shared bool NOT NULL DEFAULT false
);

-- The letters that jobs have claimed, by a hash of their message id, for a second death that has
-- lost its header. Not partitioned, so that a report asks once however many months there are.
CREATE TABLE sent (
    message_id int8 NOT NULL,
    letter     uuid NOT NULL,
    PRIMARY KEY (message_id, letter)
);

-- A claim on a letter. Its own row, which is in five indexes, changes only when the claim ends.
CREATE TABLE hold (
    letter           uuid PRIMARY KEY,
    job              uuid,
    -- The rest is NULL for a compensation.
    target           int8,
    sent_at          timestamptz,
    sent_body        int8,
    sent_message_id  int8,
    sent_correlation int4,
    sent_key         int4
) WITH (vacuum_truncate = false);

-- A letter as it is now, claim included. Only `stored_state` and `stored_job` have indexes.
CREATE VIEW letter_now AS
SELECT l.id, l.cause, l.origin, l.failed_at, l.replay_count, l.size, l.reason, l.doubt, l.previous,
       l.report_block, l.copy_block, l.has_old_parts,
       l.state AS stored_state, l.job AS stored_job, h.letter IS NOT NULL AS is_held,
       CASE WHEN h.letter IS NULL THEN l.state ELSE 2::int2 END AS state,
       l.revision + (h.letter IS NOT NULL)::int4 AS revision,
       coalesce(h.job, l.job) AS job, coalesce(h.target, l.target) AS target,
       coalesce(h.sent_at, l.sent_at) AS sent_at, coalesce(h.sent_body, l.sent_body) AS sent_body,
       coalesce(h.sent_correlation, l.sent_correlation) AS sent_correlation,
       coalesce(h.sent_key, l.sent_key) AS sent_key
  FROM letter l
  -- One probe for each letter, whatever the statistics say of a table that is mostly empty.
  LEFT JOIN LATERAL (SELECT * FROM hold WHERE letter = l.id AND EXISTS (SELECT FROM hold) LIMIT 1) h
         ON true;

-- A letter as a second death is compared with it.
CREATE VIEW letter_send AS
SELECT id, state, doubt, replay_count, job, sent_at, sent_body, sent_correlation, sent_key,
       target, origin, cause
  FROM letter_now;

-- A letter's narrow row as the service reads it, and then the columns that it is found by. NULL reads
-- as zero, and costs a scan less to send.
CREATE VIEW letter_view AS
SELECT l.id, l.size, l.report_block, l.copy_block, nullif(l.has_old_parts, false) AS has_old_parts,
       l.cause, l.state, l.revision, nullif(l.doubt, 0) AS doubt, l.job, l.previous,
       nullif(l.replay_count, 0) AS replay_count, l.reason, l.failed_at, o.broker, o.queue,
       l.origin, l.stored_state, l.stored_job, l.is_held
  FROM letter_now l
  LEFT JOIN origin o ON o.id = l.origin;

-- Rebuilding a month now copies its blocks. `rebuild_change.letter` holds their ids too.
ALTER TABLE rebuild_change DROP grew;

CREATE OR REPLACE FUNCTION rebuild_note_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO rebuild_change (letter) VALUES (coalesce(NEW.id, OLD.id));
    RETURN NULL;
END $$;

CREATE OR REPLACE FUNCTION rebuild_tables(month int4)
RETURNS TABLE (parent text, key text, live text, copy text) LANGUAGE sql AS $$
    SELECT parent, key, parent || suffix, parent || suffix || '_copy'
      FROM (VALUES ('letter', 'id'), ('block', 'id'), ('timeline', 'letter'))
           AS tables (parent, key),
           format('_%s_%s', month / 12, to_char(month % 12 + 1, 'FM00')) AS suffix;
$$;

CREATE OR REPLACE FUNCTION rebuild_abandon(month int4) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    t record;
BEGIN
    PERFORM set_config('lock_timeout', '400ms', true);
    FOR t IN SELECT * FROM rebuild_tables(month) WHERE to_regclass(copy) IS NOT NULL LOOP
        EXECUTE format('DROP TABLE %I', t.copy);
        EXECUTE format('ALTER TABLE %I RESET (autovacuum_enabled)', t.live);
        IF t.key = 'id' THEN
            EXECUTE format('DROP TRIGGER note_change ON %I', t.live);
        END IF;
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION rebuild_begin(month int4, low uuid, high uuid) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    t record;
BEGIN
    FOR t IN SELECT * FROM rebuild_tables(month) LOOP
        -- Autovacuum gives way to this wait, which stalls nobody, but not to the swap's short one.
        EXECUTE format('ALTER TABLE %I SET (autovacuum_enabled = false)', t.live);
        -- With the check, attaching it needs no scan.
        EXECUTE format('CREATE TABLE %1$I (LIKE %2$I INCLUDING ALL,
                            CONSTRAINT in_month CHECK (%3$I >= %4$L AND %3$I < %5$L))',
                       t.copy, t.parent, t.key, low, high);
    END LOOP;
    DELETE FROM rebuild_change WHERE letter >= low AND letter < high;
    -- A timeline changes only together with its letter.
    PERFORM fence_month_exclusively(month);
    FOR t IN SELECT * FROM rebuild_tables(month) WHERE key = 'id' LOOP
        EXECUTE format('CREATE TRIGGER note_change AFTER INSERT OR UPDATE OR DELETE ON %I
                            FOR EACH ROW EXECUTE FUNCTION rebuild_note_change()', t.live);
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION rebuild_copy(month int4) RETURNS void
LANGUAGE plpgsql SET enable_seqscan = on AS $$
DECLARE
    t record;
BEGIN
    FOR t IN SELECT * FROM rebuild_tables(month) LOOP
        EXECUTE format('INSERT INTO %I SELECT * FROM %I', t.copy, t.live);
        EXECUTE format('ANALYZE %I', t.copy);
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION rebuild_catch_up(month int4, low uuid, high uuid) RETURNS void
LANGUAGE plpgsql SET enable_seqscan = on AS $$
DECLARE
    t       record;
    changed uuid[];
BEGIN
    WITH taken AS (DELETE FROM rebuild_change WHERE letter >= low AND letter < high RETURNING *)
    SELECT array_agg(DISTINCT letter) INTO changed FROM taken;
    FOR t IN SELECT * FROM rebuild_tables(month) WHERE changed IS NOT NULL LOOP
        EXECUTE format('DELETE FROM %I WHERE %I = ANY($1)', t.copy, t.key) USING changed;
        EXECUTE format('INSERT INTO %I SELECT * FROM %I WHERE %I = ANY($1)', t.copy, t.live, t.key)
          USING changed;
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION rebuild_swap(month int4, low uuid, high uuid) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    t record;
BEGIN
    PERFORM fence_month_exclusively(month);
    PERFORM rebuild_catch_up(month, low, high);
    LOCK TABLE ONLY letter, ONLY block, ONLY timeline IN ACCESS EXCLUSIVE MODE;
    FOR t IN SELECT * FROM rebuild_tables(month) LOOP
        EXECUTE format('DROP TABLE %I', t.live);
        EXECUTE format('ALTER TABLE %I RENAME TO %I', t.copy, t.live);
        EXECUTE format('ALTER TABLE %I ATTACH PARTITION %I FOR VALUES FROM (%L) TO (%L)',
                       t.parent, t.live, low, high);
        EXECUTE format('ALTER TABLE %I DROP CONSTRAINT in_month', t.live);
    END LOOP;
    UPDATE archive_month m SET deleted = 0 WHERE m.month = rebuild_swap.month;
END $$;

-- Writers append what they change in the counts, so that none waits for another. The service folds
-- these rows into the sums every second. Each group of arrays has items for the same things.
CREATE TABLE delta (
    id            int8 GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    only_opens    bool NOT NULL, -- it adds open letters, and changes no other counter
    causes        int8[],
    months        int4[],
    states        int2[],
    letters       int4[],
    trend_causes  int8[],
    failures      int4[],
    first_ats     timestamptz[], -- in the same hour as the last
    last_ats      timestamptz[],
    key_names     text[],
    key_selectors text[],
    keys_found    int4[],
    keys_missing  int4[]
-- Neither compressing a row nor truncating the table is worth a writer's wait.
) WITH (toast_tuple_target = 8160, vacuum_truncate = false, toast.vacuum_truncate = false);
ALTER TABLE delta
    ALTER causes SET STORAGE EXTERNAL, ALTER months SET STORAGE EXTERNAL,
    ALTER states SET STORAGE EXTERNAL, ALTER letters SET STORAGE EXTERNAL,
    ALTER trend_causes SET STORAGE EXTERNAL, ALTER failures SET STORAGE EXTERNAL,
    ALTER first_ats SET STORAGE EXTERNAL, ALTER last_ats SET STORAGE EXTERNAL;
CREATE INDEX ON delta (id) WHERE NOT only_opens;

CREATE VIEW counter_delta AS
SELECT unnest(causes) AS cause, unnest(months) AS month, unnest(states) AS state,
       unnest(letters) AS letters
  FROM delta;

CREATE VIEW trend_delta AS
SELECT cause, date_bin('1 hour', first_at, 'epoch') AS hour, letters, first_at, last_at
  FROM (SELECT unnest(trend_causes) AS cause, unnest(failures) AS letters,
               unnest(first_ats) AS first_at, unnest(last_ats) AS last_at
          FROM delta) AS items;

CREATE VIEW key_delta AS
SELECT unnest(key_names) AS name, unnest(key_selectors) AS selector, unnest(keys_found) AS found,
       unnest(keys_missing) AS missing
  FROM delta;

-- A count is the sum of its rows in these two views. Each statement reads every delta once for each
-- time that it asks one of them, so it must not ask cause by cause.
ALTER TABLE counter RENAME TO folded_counter;
CREATE VIEW counter AS
SELECT cause, month, state, letters FROM folded_counter
 UNION ALL
SELECT cause, month, state, letters::int8 FROM counter_delta;

-- `counter` with each cause's origin. A join to `counter` might be planned cause by cause.
CREATE VIEW origin_counter AS
SELECT origin, cause, state, letters FROM folded_counter JOIN cause c ON c.id = cause
 UNION ALL
SELECT (SELECT origin FROM cause c WHERE c.id = d.cause), cause, state, letters
  FROM (SELECT cause, state, sum(letters)::int8 AS letters FROM counter_delta GROUP BY 1, 2) d;

ALTER TABLE trend RENAME TO folded_trend;
CREATE VIEW trend AS
SELECT cause, hour, letters, first_at, last_at FROM folded_trend
 UNION ALL
SELECT cause, hour, letters::int8, first_at, last_at FROM trend_delta;

-- Those of the causes that have letters which are open or replaying.
CREATE FUNCTION open_causes(wanted int8[]) RETURNS SETOF int8 LANGUAGE sql STABLE AS $$
    SELECT cause
      FROM (SELECT cause, letters FROM folded_counter WHERE cause = ANY(wanted) AND state IN (1, 2)
            UNION ALL
            SELECT cause, letters::int8 FROM counter_delta
             WHERE state IN (1, 2) AND cause IN (SELECT unnest(wanted))) AS counts
     GROUP BY cause
    HAVING sum(letters) > 0;
$$;
