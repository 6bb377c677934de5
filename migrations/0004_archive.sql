-- The archive's catalogue and runs, imports, erasures, and giving a month's disk space back.

-- A manifest is committed here before it is written to the archive.
CREATE TABLE archive_month (
    month       int4 PRIMARY KEY,
    generation  int8 NOT NULL,
    manifest    bytea NOT NULL, -- a packed ArchiveManifest
    -- It was found in the archive, so `trend` does not count its letters.
    adopted     bool NOT NULL,
    -- False from a run's first write until it has cleared up after itself.
    settled     bool NOT NULL DEFAULT true,
    -- Letters deleted since the month's partitions were last rebuilt.
    deleted     int8 NOT NULL DEFAULT 0,
    restored_at timestamptz
);

-- States are the numbers of RunState in proto/dlo/v1/archive_service.proto.
CREATE TABLE archive_run (
    id             uuid PRIMARY KEY,
    state          int2 NOT NULL DEFAULT 1,
    actor          text NOT NULL,
    note           text NOT NULL,
    automatic      bool NOT NULL,
    -- Letters received before these times are due. NULL in a run that only completes erasures.
    handled_before timestamptz,
    open_before    timestamptz,
    total          int8 NOT NULL,
    moved          int8 NOT NULL DEFAULT 0,
    stayed         int8 NOT NULL DEFAULT 0,
    error          text NOT NULL DEFAULT '',
    ended_at       timestamptz
);
CREATE INDEX ON archive_run (id) WHERE ended_at IS NULL;

-- One row. `holder` is a key, so a transaction that has locked it FOR KEY SHARE lets the lease be
-- renewed and not taken over.
CREATE TABLE archive_lease (
    holder       uuid PRIMARY KEY,
    leased_until timestamptz NOT NULL
);
INSERT INTO archive_lease VALUES ('00000000-0000-0000-0000-000000000000', '-infinity');

-- Letters that were imported without an id, by a digest of their content.
CREATE TABLE import_content (
    digest      uuid PRIMARY KEY,
    received_at timestamptz NOT NULL,
    -- The latest import that had it, and how many times.
    import      uuid NOT NULL,
    seen        int8 NOT NULL
);

-- The id of each erased letter, and a digest by which to know it without its id.
CREATE TABLE erased (
    key uuid PRIMARY KEY
);

-- The archive's lists of such keys that have been read into `erased`.
CREATE TABLE erased_list (
    name text PRIMARY KEY
);

-- Erased letters of which files, look-ups, patterns or dictionaries may still hold something.
CREATE TABLE erasure (
    letter  uuid PRIMARY KEY,
    cause   int8 NOT NULL,
    content uuid NOT NULL,
    taken   bool NOT NULL DEFAULT false -- by the run that is under way
);

-- What waits behind this is held up for less than a second, or the transaction fails.
CREATE FUNCTION fence_month_exclusively(month int4) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM set_config('lock_timeout', '400ms', true);
    PERFORM pg_advisory_xact_lock(1684827905, month);
END $$;

-- Rebuilding a month: begin, copy, catch up, swap; and abandon after a failure at any point.

-- The letters that changed since they were copied.
CREATE TABLE rebuild_change (
    letter uuid NOT NULL,
    grew   bool NOT NULL -- it may have new rows in `lookup`
);

CREATE FUNCTION rebuild_note_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO rebuild_change VALUES (coalesce(NEW.id, OLD.id), NEW.size IS DISTINCT FROM OLD.size);
    RETURN NULL;
END $$;

CREATE FUNCTION rebuild_tables(month int4)
RETURNS TABLE (parent text, key text, live text, copy text) LANGUAGE sql AS $$
    SELECT parent, key, parent || suffix, parent || suffix || '_copy'
      FROM (VALUES ('letter', 'id'), ('part', 'letter'), ('lookup', 'letter'),
                   ('timeline', 'letter')) AS tables (parent, key),
           format('_%s_%s', month / 12, to_char(month % 12 + 1, 'FM00')) AS suffix;
$$;

CREATE FUNCTION rebuild_abandon(month int4) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    t record;
BEGIN
    PERFORM set_config('lock_timeout', '400ms', true);
    FOR t IN SELECT * FROM rebuild_tables(month) WHERE to_regclass(copy) IS NOT NULL LOOP
        EXECUTE format('DROP TABLE %I', t.copy);
        EXECUTE format('ALTER TABLE %I RESET (autovacuum_enabled)', t.live);
        IF t.parent = 'letter' THEN
            EXECUTE format('DROP TRIGGER note_change ON %I', t.live);
        END IF;
    END LOOP;
END $$;

CREATE FUNCTION rebuild_begin(month int4, low uuid, high uuid) RETURNS void LANGUAGE plpgsql AS $$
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
    PERFORM set_config('lock_timeout', '400ms', true);
    EXECUTE format('CREATE TRIGGER note_change AFTER INSERT OR UPDATE OR DELETE ON %I
                        FOR EACH ROW EXECUTE FUNCTION rebuild_note_change()',
                   (SELECT live FROM rebuild_tables(month) WHERE parent = 'letter'));
END $$;

CREATE FUNCTION rebuild_copy(month int4) RETURNS void LANGUAGE plpgsql SET enable_seqscan = on AS $$
DECLARE
    t record;
BEGIN
    FOR t IN SELECT * FROM rebuild_tables(month) LOOP
        EXECUTE format('INSERT INTO %I SELECT * FROM %I t WHERE t.%I IN (SELECT id FROM %I)',
                       t.copy, t.live, t.key,
                       (SELECT live FROM rebuild_tables(month) WHERE parent = 'letter'));
        EXECUTE format('ANALYZE %I', t.copy);
    END LOOP;
END $$;

CREATE FUNCTION rebuild_catch_up(month int4, low uuid, high uuid) RETURNS void
LANGUAGE plpgsql SET enable_seqscan = on AS $$
DECLARE
    t       record;
    changed uuid[];
    grown   uuid[];
    ids     uuid[];
BEGIN
    WITH taken AS (DELETE FROM rebuild_change WHERE letter >= low AND letter < high RETURNING *)
    SELECT array_agg(DISTINCT letter), array_agg(DISTINCT letter) FILTER (WHERE grew)
      INTO changed, grown FROM taken;
    FOR t IN SELECT * FROM rebuild_tables(month) LOOP
        -- `lookup` has no index by letter, so it is read only when it has to be.
        ids := CASE t.parent WHEN 'lookup' THEN grown ELSE changed END;
        CONTINUE WHEN ids IS NULL;
        EXECUTE format('DELETE FROM %I WHERE %I = ANY($1)', t.copy, t.key) USING ids;
        EXECUTE format('INSERT INTO %I SELECT * FROM %I WHERE %I = ANY($1)', t.copy, t.live, t.key)
          USING ids;
    END LOOP;
END $$;

CREATE FUNCTION rebuild_swap(month int4, low uuid, high uuid) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    t record;
BEGIN
    PERFORM fence_month_exclusively(month);
    PERFORM rebuild_catch_up(month, low, high);
    LOCK TABLE ONLY letter, ONLY part, ONLY lookup, ONLY timeline IN ACCESS EXCLUSIVE MODE;
    FOR t IN SELECT * FROM rebuild_tables(month) LOOP
        EXECUTE format('DROP TABLE %I', t.live);
        EXECUTE format('ALTER TABLE %I RENAME TO %I', t.copy, t.live);
        EXECUTE format('ALTER TABLE %I ATTACH PARTITION %I FOR VALUES FROM (%L) TO (%L)',
                       t.parent, t.live, low, high);
        EXECUTE format('ALTER TABLE %I DROP CONSTRAINT in_month', t.live);
    END LOOP;
    UPDATE archive_month m SET deleted = 0 WHERE m.month = rebuild_swap.month;
END $$;
