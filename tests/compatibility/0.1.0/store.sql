SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE FUNCTION public.create_month(new_month integer, low uuid, high uuid) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
    parent text;
    child  text;
BEGIN
    INSERT INTO month VALUES (new_month) ON CONFLICT DO NOTHING;
    IF NOT FOUND THEN
        RETURN;
    END IF;
    FOREACH parent IN ARRAY ARRAY['letter', 'part', 'lookup', 'timeline'] LOOP
        child := format('%s_%s_%s', parent, new_month / 12, to_char(new_month % 12 + 1, 'FM00'));
        EXECUTE format('CREATE TABLE %I (LIKE %I INCLUDING ALL)', child, parent);
        EXECUTE format('ALTER TABLE %I ATTACH PARTITION %I FOR VALUES FROM (%L) TO (%L)',
                       parent, child, low, high);
    END LOOP;
END $$;
CREATE FUNCTION public.fence_month_exclusively(month integer) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    PERFORM set_config('lock_timeout', '400ms', true);
    PERFORM pg_advisory_xact_lock(1684827905, month);
END $$;
CREATE FUNCTION public.fence_months(months integer[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(1684827905, month)
       FROM (SELECT DISTINCT month FROM unnest(months) AS month ORDER BY month) AS sorted;
END $$;
CREATE FUNCTION public.rebuild_abandon(month integer) RETURNS void
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION public.rebuild_begin(month integer, low uuid, high uuid) RETURNS void
    LANGUAGE plpgsql
    AS $_$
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
END $_$;
CREATE FUNCTION public.rebuild_catch_up(month integer, low uuid, high uuid) RETURNS void
    LANGUAGE plpgsql
    SET enable_seqscan TO 'on'
    AS $_$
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
END $_$;
CREATE FUNCTION public.rebuild_copy(month integer) RETURNS void
    LANGUAGE plpgsql
    SET enable_seqscan TO 'on'
    AS $$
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
CREATE FUNCTION public.rebuild_note_change() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO rebuild_change VALUES (coalesce(NEW.id, OLD.id), NEW.size IS DISTINCT FROM OLD.size);
    RETURN NULL;
END $$;
CREATE FUNCTION public.rebuild_swap(month integer, low uuid, high uuid) RETURNS void
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION public.rebuild_tables(month integer) RETURNS TABLE(parent text, key text, live text, copy text)
    LANGUAGE sql
    AS $$
    SELECT parent, key, parent || suffix, parent || suffix || '_copy'
      FROM (VALUES ('letter', 'id'), ('part', 'letter'), ('lookup', 'letter'),
                   ('timeline', 'letter')) AS tables (parent, key),
           format('_%s_%s', month / 12, to_char(month % 12 + 1, 'FM00')) AS suffix;
$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.alert_arrival (
    alert text NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    causes bigint[] NOT NULL
);
ALTER TABLE ONLY public.alert_arrival ALTER COLUMN causes SET STORAGE EXTERNAL;
CREATE TABLE public.alert_rate (
    alert text NOT NULL,
    at timestamp with time zone NOT NULL,
    cause bigint NOT NULL,
    letters bigint NOT NULL
);
CREATE TABLE public.alert_subject (
    alert text NOT NULL,
    subject text NOT NULL,
    pending_since timestamp with time zone,
    told_at timestamp with time zone
);
CREATE TABLE public.archive_lease (
    holder uuid NOT NULL,
    leased_until timestamp with time zone NOT NULL
);
CREATE TABLE public.archive_month (
    month integer NOT NULL,
    generation bigint NOT NULL,
    manifest bytea NOT NULL,
    adopted boolean NOT NULL,
    settled boolean DEFAULT true NOT NULL,
    deleted bigint DEFAULT 0 NOT NULL,
    restored_at timestamp with time zone
);
CREATE TABLE public.archive_run (
    id uuid NOT NULL,
    state smallint DEFAULT 1 NOT NULL,
    actor text NOT NULL,
    note text NOT NULL,
    automatic boolean NOT NULL,
    handled_before timestamp with time zone,
    open_before timestamp with time zone,
    total bigint NOT NULL,
    moved bigint DEFAULT 0 NOT NULL,
    stayed bigint DEFAULT 0 NOT NULL,
    error text DEFAULT ''::text NOT NULL,
    ended_at timestamp with time zone
);
CREATE TABLE public.audit (
    id uuid NOT NULL,
    actor text NOT NULL,
    action text NOT NULL,
    query text NOT NULL,
    note text NOT NULL,
    letters bigint NOT NULL,
    job text NOT NULL,
    cause text NOT NULL,
    detail text NOT NULL
);
CREATE TABLE public.business_key (
    name text NOT NULL,
    selector text NOT NULL,
    indexed_since uuid NOT NULL,
    found bigint DEFAULT 0 NOT NULL,
    missing bigint DEFAULT 0 NOT NULL
);
CREATE TABLE public.cause (
    id bigint NOT NULL,
    origin bigint NOT NULL,
    algorithm smallint NOT NULL,
    reason smallint NOT NULL,
    type text NOT NULL,
    code text NOT NULL,
    frame text NOT NULL,
    title text NOT NULL,
    pattern text NOT NULL,
    note text DEFAULT ''::text NOT NULL,
    muted boolean DEFAULT false NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    regressed_at timestamp with time zone
);
CREATE TABLE public.compensation (
    letter uuid NOT NULL,
    rule text NOT NULL,
    queued_at timestamp with time zone DEFAULT now() NOT NULL,
    due_at timestamp with time zone DEFAULT now() NOT NULL,
    attempts integer DEFAULT 0 NOT NULL
);
CREATE TABLE public.counter (
    cause bigint NOT NULL,
    letters bigint NOT NULL,
    month integer NOT NULL,
    state smallint NOT NULL
)
WITH (fillfactor='50');
CREATE TABLE public.dedupe (
    key uuid NOT NULL,
    letter uuid NOT NULL,
    by_redelivery boolean DEFAULT false NOT NULL
);
CREATE TABLE public.dictionary (
    id bigint NOT NULL,
    content bytea NOT NULL
);
CREATE TABLE public.drain (
    broker text NOT NULL,
    queue text NOT NULL,
    stored bigint NOT NULL,
    duplicates bigint NOT NULL,
    expired bigint NOT NULL,
    unknown_origin bigint NOT NULL,
    last_letter_at timestamp with time zone
)
WITH (fillfactor='50');
CREATE TABLE public.drain_beat (
    broker text NOT NULL,
    queue text NOT NULL,
    replica uuid NOT NULL,
    state smallint NOT NULL,
    state_at timestamp with time zone NOT NULL,
    beat_at timestamp with time zone NOT NULL,
    last_error text NOT NULL,
    warnings text NOT NULL,
    backlog bigint,
    consumers bigint
)
WITH (fillfactor='50');
CREATE TABLE public.erased (
    key uuid NOT NULL
);
CREATE TABLE public.erased_list (
    name text NOT NULL
);
CREATE TABLE public.erasure (
    letter uuid NOT NULL,
    cause bigint NOT NULL,
    content uuid NOT NULL,
    taken boolean DEFAULT false NOT NULL
);
CREATE TABLE public.event (
    id bigint NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    kind text NOT NULL,
    subject text NOT NULL
);
ALTER TABLE public.event ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.event_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.import_content (
    digest uuid NOT NULL,
    received_at timestamp with time zone NOT NULL,
    import uuid NOT NULL,
    seen bigint NOT NULL
);
CREATE TABLE public.job (
    id uuid NOT NULL,
    state smallint NOT NULL,
    pause_reason smallint DEFAULT 0 NOT NULL,
    detail text DEFAULT ''::text NOT NULL,
    actor text NOT NULL,
    note text NOT NULL,
    query text NOT NULL,
    summary bytea NOT NULL,
    to_broker text NOT NULL,
    to_queue text NOT NULL,
    repair bytea,
    pace bytea NOT NULL,
    total bigint NOT NULL,
    published bigint DEFAULT 0 NOT NULL,
    failed bigint DEFAULT 0 NOT NULL,
    skipped bigint DEFAULT 0 NOT NULL,
    cancelled bigint DEFAULT 0 NOT NULL,
    in_doubt bigint DEFAULT 0 NOT NULL,
    resent bigint DEFAULT 0 NOT NULL,
    died_again bigint DEFAULT 0 NOT NULL,
    unrepaired bigint DEFAULT 0 NOT NULL,
    step integer DEFAULT 0 NOT NULL,
    step_sent bigint DEFAULT 0 NOT NULL,
    step_died bigint DEFAULT 0 NOT NULL,
    armed_at timestamp with time zone,
    armed_sent bigint DEFAULT 0 NOT NULL,
    armed_died bigint DEFAULT 0 NOT NULL,
    delay_us bigint NOT NULL,
    start_at timestamp with time zone,
    ended_at timestamp with time zone,
    expires_at timestamp with time zone,
    due_at timestamp with time zone,
    fence bigint DEFAULT 0 NOT NULL,
    leased_until timestamp with time zone,
    CONSTRAINT job_check CHECK ((((((published + failed) + skipped) + cancelled) + in_doubt) <= total))
)
WITH (fillfactor='50');
CREATE TABLE public.job_chunk (
    job uuid NOT NULL,
    place bigint NOT NULL,
    letters uuid[] NOT NULL,
    revisions bigint[] NOT NULL,
    held boolean DEFAULT false NOT NULL,
    resend boolean DEFAULT false NOT NULL
);
CREATE TABLE public.job_death (
    job uuid NOT NULL,
    ordinal bigint NOT NULL,
    letter uuid NOT NULL
);
CREATE TABLE public.job_failure (
    job uuid NOT NULL,
    letter uuid NOT NULL,
    kind smallint NOT NULL,
    reason text NOT NULL
);
CREATE TABLE public.letter (
    id uuid NOT NULL,
    cause bigint NOT NULL,
    origin bigint NOT NULL,
    failed_at timestamp with time zone NOT NULL,
    revision integer NOT NULL,
    replay_count integer NOT NULL,
    size integer NOT NULL,
    state smallint NOT NULL,
    reason smallint NOT NULL,
    doubt smallint NOT NULL,
    prior_state smallint,
    job uuid,
    target bigint,
    previous uuid
)
PARTITION BY RANGE (id);
CREATE TABLE public.letter_2026_12 (
    id uuid NOT NULL,
    cause bigint NOT NULL,
    origin bigint NOT NULL,
    failed_at timestamp with time zone NOT NULL,
    revision integer NOT NULL,
    replay_count integer NOT NULL,
    size integer NOT NULL,
    state smallint NOT NULL,
    reason smallint NOT NULL,
    doubt smallint NOT NULL,
    prior_state smallint,
    job uuid,
    target bigint,
    previous uuid
);
CREATE TABLE public.letter_2027_01 (
    id uuid NOT NULL,
    cause bigint NOT NULL,
    origin bigint NOT NULL,
    failed_at timestamp with time zone NOT NULL,
    revision integer NOT NULL,
    replay_count integer NOT NULL,
    size integer NOT NULL,
    state smallint NOT NULL,
    reason smallint NOT NULL,
    doubt smallint NOT NULL,
    prior_state smallint,
    job uuid,
    target bigint,
    previous uuid
);
CREATE TABLE public.origin (
    id bigint NOT NULL,
    broker text NOT NULL,
    queue text NOT NULL
);
CREATE VIEW public.letter_row AS
 SELECT l.id,
    l.size,
    l.cause,
    l.state,
    l.revision,
    l.doubt,
    l.job,
    l.previous,
    l.replay_count,
    l.reason,
    l.failed_at,
    o.broker,
    o.queue,
    l.origin
   FROM (public.letter l
     LEFT JOIN public.origin o ON ((o.id = l.origin)));
CREATE TABLE public.lookup (
    hash bigint NOT NULL,
    letter uuid NOT NULL
)
PARTITION BY RANGE (letter);
CREATE TABLE public.lookup_2026_12 (
    hash bigint NOT NULL,
    letter uuid NOT NULL
);
CREATE TABLE public.lookup_2027_01 (
    hash bigint NOT NULL,
    letter uuid NOT NULL
);
CREATE TABLE public.month (
    month integer NOT NULL,
    archived boolean DEFAULT false NOT NULL
);
CREATE TABLE public.outbox (
    id bigint NOT NULL,
    notifier text NOT NULL,
    alert text NOT NULL,
    notice bytea NOT NULL,
    queued_at timestamp with time zone DEFAULT now() NOT NULL,
    due_at timestamp with time zone DEFAULT now() NOT NULL,
    attempts integer DEFAULT 0 NOT NULL
);
ALTER TABLE public.outbox ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.outbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.part (
    letter uuid NOT NULL,
    dictionary bigint,
    kind smallint NOT NULL,
    arrival uuid,
    content bytea NOT NULL
)
PARTITION BY RANGE (letter);
ALTER TABLE ONLY public.part ALTER COLUMN content SET STORAGE EXTERNAL;
CREATE TABLE public.part_2026_12 (
    letter uuid NOT NULL,
    dictionary bigint,
    kind smallint NOT NULL,
    arrival uuid,
    content bytea NOT NULL
);
ALTER TABLE ONLY public.part_2026_12 ALTER COLUMN content SET STORAGE EXTERNAL;
CREATE TABLE public.part_2027_01 (
    letter uuid NOT NULL,
    dictionary bigint,
    kind smallint NOT NULL,
    arrival uuid,
    content bytea NOT NULL
);
ALTER TABLE ONLY public.part_2027_01 ALTER COLUMN content SET STORAGE EXTERNAL;
CREATE UNLOGGED TABLE public.plan_letter (
    job uuid NOT NULL,
    letter uuid NOT NULL,
    cause bigint NOT NULL,
    revision integer NOT NULL,
    target integer NOT NULL,
    repair smallint NOT NULL,
    lane bigint,
    lane_offset bigint,
    same_offset uuid,
    same_content uuid,
    once_per uuid
);
CREATE TABLE public.rebuild_change (
    letter uuid NOT NULL,
    grew boolean NOT NULL
);
CREATE TABLE public.rule (
    name text NOT NULL,
    done bigint DEFAULT 0 NOT NULL,
    exhausted bigint DEFAULT 0 NOT NULL,
    too_old bigint DEFAULT 0 NOT NULL,
    unsendable bigint DEFAULT 0 NOT NULL,
    jobs bigint DEFAULT 0 NOT NULL,
    last_job uuid,
    last_at timestamp with time zone,
    last_error text DEFAULT ''::text NOT NULL,
    rests_until timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL
)
WITH (fillfactor='50');
CREATE TABLE public.rule_match (
    rule text NOT NULL,
    due_at timestamp with time zone NOT NULL,
    revision integer NOT NULL,
    letters uuid[] NOT NULL
);
ALTER TABLE ONLY public.rule_match ALTER COLUMN letters SET STORAGE EXTERNAL;
CREATE TABLE public.rule_send (
    key uuid NOT NULL,
    sends integer NOT NULL,
    sent_at timestamp with time zone NOT NULL
);
CREATE TABLE public.schema_migration (
    version integer NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.timeline (
    letter uuid NOT NULL,
    revision integer NOT NULL,
    entry bytea NOT NULL
)
PARTITION BY RANGE (letter);
CREATE TABLE public.timeline_2026_12 (
    letter uuid NOT NULL,
    revision integer NOT NULL,
    entry bytea NOT NULL
);
CREATE TABLE public.timeline_2027_01 (
    letter uuid NOT NULL,
    revision integer NOT NULL,
    entry bytea NOT NULL
);
CREATE TABLE public.trend (
    cause bigint NOT NULL,
    hour timestamp with time zone NOT NULL,
    letters bigint NOT NULL,
    first_at timestamp with time zone NOT NULL,
    last_at timestamp with time zone NOT NULL
)
WITH (fillfactor='70');
CREATE TABLE public.unpaired (
    key uuid NOT NULL,
    kind smallint NOT NULL,
    mark uuid NOT NULL,
    letter uuid NOT NULL
);
ALTER TABLE ONLY public.letter ATTACH PARTITION public.letter_2026_12 FOR VALUES FROM ('01a22ee6-b000-0000-0000-000000000000') TO ('01a2ce8b-d400-0000-0000-000000000000');
ALTER TABLE ONLY public.letter ATTACH PARTITION public.letter_2027_01 FOR VALUES FROM ('01a2ce8b-d400-0000-0000-000000000000') TO ('01a36e30-f800-0000-0000-000000000000');
ALTER TABLE ONLY public.lookup ATTACH PARTITION public.lookup_2026_12 FOR VALUES FROM ('01a22ee6-b000-0000-0000-000000000000') TO ('01a2ce8b-d400-0000-0000-000000000000');
ALTER TABLE ONLY public.lookup ATTACH PARTITION public.lookup_2027_01 FOR VALUES FROM ('01a2ce8b-d400-0000-0000-000000000000') TO ('01a36e30-f800-0000-0000-000000000000');
ALTER TABLE ONLY public.part ATTACH PARTITION public.part_2026_12 FOR VALUES FROM ('01a22ee6-b000-0000-0000-000000000000') TO ('01a2ce8b-d400-0000-0000-000000000000');
ALTER TABLE ONLY public.part ATTACH PARTITION public.part_2027_01 FOR VALUES FROM ('01a2ce8b-d400-0000-0000-000000000000') TO ('01a36e30-f800-0000-0000-000000000000');
ALTER TABLE ONLY public.timeline ATTACH PARTITION public.timeline_2026_12 FOR VALUES FROM ('01a22ee6-b000-0000-0000-000000000000') TO ('01a2ce8b-d400-0000-0000-000000000000');
ALTER TABLE ONLY public.timeline ATTACH PARTITION public.timeline_2027_01 FOR VALUES FROM ('01a2ce8b-d400-0000-0000-000000000000') TO ('01a36e30-f800-0000-0000-000000000000');
COPY public.alert_arrival (alert, at, causes) FROM stdin;
\.
COPY public.alert_rate (alert, at, cause, letters) FROM stdin;
\.
COPY public.alert_subject (alert, subject, pending_since, told_at) FROM stdin;
\.
COPY public.archive_lease (holder, leased_until) FROM stdin;
00000000-0000-0000-0000-000000000000	-infinity
\.
COPY public.archive_month (month, generation, manifest, adopted, settled, deleted, restored_at) FROM stdin;
\.
COPY public.archive_run (id, state, actor, note, automatic, handled_before, open_before, total, moved, stayed, error, ended_at) FROM stdin;
\.
COPY public.audit (id, actor, action, query, note, letters, job, cause, detail) FROM stdin;
01a2af53-f6ac-7cde-80f8-80e026b5b870	root	discard	id:01a2af53-f615-7371-968f-a9f1c8ab9581	a test order	1			
01a2af53-f7db-7e5b-8063-c8fb91e6eee9	root	replay	id:01a2af53-f701-7769-b263-363a953e3ce2	fixed in 2.4.2	1	01a2af53-f792-7a09-aa50-6482d58206bc		to rabbit/stored.work
\.
COPY public.business_key (name, selector, indexed_since, found, missing) FROM stdin;
tenant	header.tenant	00000000-0000-0000-0000-000000000000	5	0
\.
COPY public.cause (id, origin, algorithm, reason, type, code, frame, title, pattern, note, muted, created_at, regressed_at) FROM stdin;
21288643115951394	6667952824079323835	1	7	java.lang.IllegalStateException		com.shop.Payments.step1	IllegalStateException in Payments.step1	no amount (order reported has no amount)		f	2026-12-25 22:30:44.794508+00	\N
-3045263198947062660	6667952824079323835	1	7	java.lang.IllegalStateException		com.shop.Payments.step1	IllegalStateException in Payments.step1	no amount (order paired has no amount)		f	2026-12-25 22:30:44.869422+00	\N
5934060762210059468	6667952824079323835	1	7	java.lang.IllegalStateException		com.shop.Payments.step1	IllegalStateException in Payments.step1	no amount (order discarded has no amount)		f	2026-12-25 22:30:45.020846+00	\N
5727012622023686097	6667952824079323835	1	7	java.lang.IllegalStateException		com.shop.Payments.step1	IllegalStateException in Payments.step1	no amount (order replayed has no amount)		f	2026-12-25 22:30:45.251589+00	\N
\.
COPY public.compensation (letter, rule, queued_at, due_at, attempts) FROM stdin;
\.
COPY public.counter (cause, letters, month, state) FROM stdin;
21288643115951394	1	24323	1
-3045263198947062660	1	24323	1
5934060762210059468	0	24323	1
5934060762210059468	1	24323	5
5727012622023686097	0	24323	1
5727012622023686097	0	24323	2
5727012622023686097	1	24323	3
\.
COPY public.dedupe (key, letter, by_redelivery) FROM stdin;
8710b538-56f9-fa19-73f3-29c747152dc1	01a2af53-f528-7971-bdcf-dabaede23b25	t
4180a0e5-bd15-bcb8-0b89-2213e50bd319	01a2af53-f57f-7582-8201-c54df287fb82	t
acc4b3eb-1634-3dee-75ea-27392254cb2a	01a2af53-f57f-7582-8201-c54df287fb82	f
6a637ea7-d992-556e-1c8e-59f183809e2f	01a2af53-f615-7371-968f-a9f1c8ab9581	t
0b75f329-f5db-3433-0efe-0596393236d1	01a2af53-f701-7769-b263-363a953e3ce2	t
\.
COPY public.dictionary (id, content) FROM stdin;
6621695800609132379	\\x09617420636f6d2e73686f702e5061796d656e74732e7374657031285061796d656e74732e6a6176613a31290a09617420636f6d2e73686f702e5061796d656e74732e7374657032285061796d656e74732e6a6176613a32290a09617420636f6d2e73686f702e5061796d656e74732e7374657033285061796d656e74732e6a6176613a33290a09617420636f6d2e73686f702e5061796d656e74732e7374657034285061796d656e74732e6a6176613a34290a09617420636f6d2e73686f702e5061796d656e74732e7374657035285061796d656e74732e6a6176613a35290a09617420636f6d2e73686f702e5061796d656e74732e7374657036285061796d656e74732e6a6176613a36290a09617420636f6d2e73686f702e5061796d656e74732e7374657037285061796d656e74732e6a6176613a37290a09617420636f6d2e73686f702e5061796d656e74732e7374657038285061796d656e74732e6a6176613a38290a09617420636f6d2e73686f702e5061796d656e74732e7374657039285061796d656e74732e6a6176613a39290a09617420636f6d2e73686f702e5061796d656e74732e737465703130285061796d656e74732e6a6176613a3130290a09617420636f6d2e73686f702e5061796d656e74732e737465703131285061796d656e74732e6a6176613a3131290a09617420636f6d2e73686f702e5061796d656e74732e737465703132285061796d656e74732e6a6176613a3132290a
\.
COPY public.drain (broker, queue, stored, duplicates, expired, unknown_origin, last_letter_at) FROM stdin;
rabbit	stored.dead	1	0	0	0	2026-12-25 22:30:45.094639+00
\.
COPY public.drain_beat (broker, queue, replica, state, state_at, beat_at, last_error, warnings, backlog, consumers) FROM stdin;
rabbit	stored.dead	01a2af53-f45b-7cd5-b85c-4bf37b8f66fc	4	2026-12-25 22:30:46.207623+00	2026-12-25 22:30:46.207623+00			0	1
\.
COPY public.erased (key) FROM stdin;
\.
COPY public.erased_list (name) FROM stdin;
\.
COPY public.erasure (letter, cause, content, taken) FROM stdin;
\.
COPY public.event (id, at, kind, subject) FROM stdin;
1	2026-12-25 22:30:44.794508+00	new_cause	004ba1e87aad2522
2	2026-12-25 22:30:44.869422+00	new_cause	d5bd0d414b30cc7c
3	2026-12-25 22:30:45.020846+00	new_cause	525a04d2bf1d44cc
4	2026-12-25 22:30:45.251589+00	new_cause	4f7a6fa2ffe677d1
\.
COPY public.import_content (digest, received_at, import, seen) FROM stdin;
\.
COPY public.job (id, state, pause_reason, detail, actor, note, query, summary, to_broker, to_queue, repair, pace, total, published, failed, skipped, cancelled, in_doubt, resent, died_again, unrepaired, step, step_sent, step_died, armed_at, armed_sent, armed_died, delay_us, start_at, ended_at, expires_at, due_at, fence, leased_until) FROM stdin;
01a2af53-f792-7a09-aa50-6482d58206bc	4	0		root	fixed in 2.4.2	id:01a2af53-f701-7769-b263-363a953e3ce2	\\x8201170a06726162626974120b73746f7265642e776f726b2001			\N	\\x1a02081e210000000000003440	1	1	0	0	0	0	0	0	0	0	0	0	2026-12-25 22:30:45.467841+00	0	0	0	2026-12-25 22:30:45.467841+00	2026-12-25 22:30:45.719309+00	\N	\N	1	\N
\.
COPY public.job_chunk (job, place, letters, revisions, held, resend) FROM stdin;
\.
COPY public.job_death (job, ordinal, letter) FROM stdin;
\.
COPY public.job_failure (job, letter, kind, reason) FROM stdin;
\.
COPY public.letter_2026_12 (id, cause, origin, failed_at, revision, replay_count, size, state, reason, doubt, prior_state, job, target, previous) FROM stdin;
01a2af53-f528-7971-bdcf-dabaede23b25	21288643115951394	6667952824079323835	2026-12-25 22:30:44.77659+00	1	0	759	1	7	0	\N	\N	\N	\N
01a2af53-f57f-7582-8201-c54df287fb82	-3045263198947062660	6667952824079323835	2026-12-25 22:30:44.863344+00	2	0	1180	1	7	0	\N	\N	\N	\N
01a2af53-f615-7371-968f-a9f1c8ab9581	5934060762210059468	6667952824079323835	2026-12-25 22:30:45.013215+00	2	0	762	5	7	0	\N	\N	\N	\N
01a2af53-f701-7769-b263-363a953e3ce2	5727012622023686097	6667952824079323835	2026-12-25 22:30:45.249463+00	3	0	759	3	7	0	1	01a2af53-f792-7a09-aa50-6482d58206bc	6667952824079323835	\N
\.
COPY public.letter_2027_01 (id, cause, origin, failed_at, revision, replay_count, size, state, reason, doubt, prior_state, job, target, previous) FROM stdin;
\.
COPY public.lookup_2026_12 (hash, letter) FROM stdin;
-6830486891261978888	01a2af53-f528-7971-bdcf-dabaede23b25
7596645656453309414	01a2af53-f528-7971-bdcf-dabaede23b25
-6476013805156216689	01a2af53-f57f-7582-8201-c54df287fb82
7596645656453309414	01a2af53-f57f-7582-8201-c54df287fb82
-6476013805156216689	01a2af53-f57f-7582-8201-c54df287fb82
7596645656453309414	01a2af53-f57f-7582-8201-c54df287fb82
-1885912333180783677	01a2af53-f615-7371-968f-a9f1c8ab9581
7596645656453309414	01a2af53-f615-7371-968f-a9f1c8ab9581
-6500280925821209110	01a2af53-f701-7769-b263-363a953e3ce2
7596645656453309414	01a2af53-f701-7769-b263-363a953e3ce2
\.
COPY public.lookup_2027_01 (hash, letter) FROM stdin;
\.
COPY public.month (month, archived) FROM stdin;
24323	f
24324	f
\.
COPY public.origin (id, broker, queue) FROM stdin;
6667952824079323835	rabbit	stored.work
\.
COPY public.outbox (id, notifier, alert, notice, queued_at, due_at, attempts) FROM stdin;
\.
COPY public.part_2026_12 (letter, dictionary, kind, arrival, content) FROM stdin;
01a2af53-f528-7971-bdcf-dabaede23b25	\N	1	\N	\\x0128b52ffd64f701650800920d3332708973fc1ffdefaa0ad76f402b7c3c11d83a9143a6a44477e3f053edb6cbe148e55bf717cd2d7c7b36ba088eb0f2bd5cdd06115250421375ecdad62417a0e02452c638899388c154d5e562b1542a1445a1482989166bec3188b5ffc2fbb43308cec0ea9d0b33dfbc6787b3002c224f1b3ce3e7f45deebc67fbb24e00a18e7dedcd03423fffc2644ecf9900399427648d3d0593d480242c28f335eb7f96dc434e446c159f8de2b339204f99f6474e405e305ce4eab75edb365c2519ac3bc0abadff7d4c8f69346c233770101b000011701f409854778baa6b8011d01d6018e80430073a061801dd0186814e0073a0638011d01d6018e80454c124533bd4ed1ea22db405627ea29001c3c59915
01a2af53-f57f-7582-8201-c54df287fb82	\N	1	\N	\\x0128b52ffd64f1015d080072cd323280b93933f01bc728ce5c523ebb688ac7fe891432851bb66c25352517e393eaa8bb5bcb26ac82c034f92a3e53d7d24b1b050a114e289f89fa756d6b911350700f2963844448b4582a150a65329148e68c44a47cc48a35e618c4da7fe17dda19045f60f5cd859967de33c35501168ea70d9ef173fa2e6fdeb36d59a728ead7d7ce3c20f4f32f60ac690c4b801aca18648d390553243d12d573f99af53f47ae212722b68ace46d1d918d453a6fd901b90170092c36a7b7185dc940cd61da0d5d6ff36a6bf3018b6902338081b000011701f409854778baa6b8011d01d6018e80430073a061801dd0186814e0073a0638011d01d6018e80454c124533bd4ed0ea22d948561daa1900139e7a570
01a2af53-f57f-7582-8201-c54df287fb82	\N	2	01a2af53-f5b7-7fd8-a3b7-d2223102522f	\\x0128b52ffd64ab00ad0800c2cf383290391dffb33bf5df868e900677fdad1f9fefb4d2daea1093b69f92ac26a2f19d9b2b576b8540c26c4d10924d28892c4252ee1acc57cb9a174ee8746a20d1542b68911116e0eb065901b2227c3031d590ac1ebbd5a1da4858024448bbd671118bf04b55b1f5b3eb3e786a48bae8153b2d948d431ee89781a151d1285c744cfd008648173df34c13b1a4a93fc51ffc42e9a2bdb0e9f771a45d838b6fb38b12b1d4ad755a8cdab58ee5a7d36ae3e0475b4c7c3c9ccf05e72320df4eebff78ea88e13318ff9f0e967a038214f55b67e6b1f33475b9174402f57b3d26117cb5ac791f539311008d6b469e9cf9644f4076a96f4234b8468359906708090c23801f5907be0b7a0ca51232980a73ce96a102dcc403514dc468
01a2af53-f615-7371-968f-a9f1c8ab9581	6621695800609132379	1	\N	\\x0128b52ffd64fa013d0700c40a2a150a06726162626974120b73746f7265642e776f726b323a0a09646973636172646564220b00ff32130a0674656e616e741a09e382a2e382afe383a1320b0a07617474656d707450053a92050807121f6a6176612e6c616e672e496c6c6567616c5374617465457863657074696f6e1a1d6f726465722020686173206e6f20616d6f756e7422cd043a323233333434353536363737383839394a100a0776657273696f6e1205322e342e311800709d480130073a061801dd0186814e0073a0638011d01d6018e80430073a061881da1dd53261b208e00d03a8db4d445b880bc5008aa907b4b0959a
01a2af53-f701-7769-b263-363a953e3ce2	6621695800609132379	1	\N	\\x0128b52ffd64f701350700b40a2a150a06726162626974120b73746f7265642e776f726b32380a087265706c61796564220a00ff32130a0674656e616e741a09e382a2e382afe383a1320b0a07617474656d707450053a91050807121f6a6176612e6c616e672e496c6c6567616c5374617465457863657074696f6e1a1c6f726465722020686173206e6f20616d6f756e7422cd043a323233333434353536363737383839394a100a0776657273696f6e1205322e342e311800109d480130073a061801dd0186814e0073a0638011d01d6018e80430073a061881da5dd43231b208d40d03a8db3d445b680bc4fc442103b8152581
\.
COPY public.part_2027_01 (letter, dictionary, kind, arrival, content) FROM stdin;
\.
COPY public.plan_letter (job, letter, cause, revision, target, repair, lane, lane_offset, same_offset, same_content, once_per) FROM stdin;
\.
COPY public.rebuild_change (letter, grew) FROM stdin;
\.
COPY public.rule (name, done, exhausted, too_old, unsendable, jobs, last_job, last_at, last_error, rests_until) FROM stdin;
\.
COPY public.rule_match (rule, due_at, revision, letters) FROM stdin;
\.
COPY public.rule_send (key, sends, sent_at) FROM stdin;
\.
COPY public.schema_migration (version, applied_at) FROM stdin;
1	2026-12-25 22:30:44.449323+00
2	2026-12-25 22:30:44.449323+00
3	2026-12-25 22:30:44.449323+00
4	2026-12-25 22:30:44.449323+00
5	2026-12-25 22:30:44.449323+00
\.
COPY public.timeline_2026_12 (letter, revision, entry) FROM stdin;
01a2af53-f615-7371-968f-a9f1c8ab9581	2	\\x0a0b0895ddbbd90610f899955310071a04726f6f74220c612074657374206f72646572
01a2af53-f701-7769-b263-363a953e3ce2	3	\\x0a0c0895ddbbd90610a8b7ebd50210031a04726f6f74220e666978656420696e20322e342e322a2430316132616635332d663739322d376130392d616135302d3634383264353832303662633a18746f2073746f7265642e776f726b206f6e20726162626974
\.
COPY public.timeline_2027_01 (letter, revision, entry) FROM stdin;
\.
COPY public.trend (cause, hour, letters, first_at, last_at) FROM stdin;
21288643115951394	2026-12-25 22:00:00+00	1	2026-12-25 22:30:44.77659+00	2026-12-25 22:30:44.77659+00
-3045263198947062660	2026-12-25 22:00:00+00	1	2026-12-25 22:30:44.863344+00	2026-12-25 22:30:44.863344+00
5934060762210059468	2026-12-25 22:00:00+00	1	2026-12-25 22:30:45.013215+00	2026-12-25 22:30:45.013215+00
5727012622023686097	2026-12-25 22:00:00+00	1	2026-12-25 22:30:45.249463+00	2026-12-25 22:30:45.249463+00
\.
COPY public.unpaired (key, kind, mark, letter) FROM stdin;
cc7abbf0-4d06-39fc-2129-d75444a01f5f	1	00000000-0000-0000-0000-000000000000	01a2af53-f528-7971-bdcf-dabaede23b25
72a9e244-9de8-8b41-0613-ec52ccba4303	1	00000000-0000-0000-0000-000000000000	01a2af53-f615-7371-968f-a9f1c8ab9581
9c7e0a71-1df9-e031-e976-861bf83f0980	1	00000000-0000-0000-0000-000000000000	01a2af53-f701-7769-b263-363a953e3ce2
\.
SELECT pg_catalog.setval('public.event_id_seq', 4, true);
SELECT pg_catalog.setval('public.outbox_id_seq', 1, false);
ALTER TABLE ONLY public.alert_subject
    ADD CONSTRAINT alert_subject_pkey PRIMARY KEY (alert, subject);
ALTER TABLE ONLY public.archive_lease
    ADD CONSTRAINT archive_lease_pkey PRIMARY KEY (holder);
ALTER TABLE ONLY public.archive_month
    ADD CONSTRAINT archive_month_pkey PRIMARY KEY (month);
ALTER TABLE ONLY public.archive_run
    ADD CONSTRAINT archive_run_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.business_key
    ADD CONSTRAINT business_key_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.cause
    ADD CONSTRAINT cause_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.compensation
    ADD CONSTRAINT compensation_pkey PRIMARY KEY (letter);
ALTER TABLE ONLY public.counter
    ADD CONSTRAINT counter_pkey PRIMARY KEY (cause, month, state);
ALTER TABLE ONLY public.dedupe
    ADD CONSTRAINT dedupe_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.dictionary
    ADD CONSTRAINT dictionary_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.drain_beat
    ADD CONSTRAINT drain_beat_pkey PRIMARY KEY (broker, queue, replica);
ALTER TABLE ONLY public.drain
    ADD CONSTRAINT drain_pkey PRIMARY KEY (broker, queue);
ALTER TABLE ONLY public.erased_list
    ADD CONSTRAINT erased_list_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.erased
    ADD CONSTRAINT erased_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.erasure
    ADD CONSTRAINT erasure_pkey PRIMARY KEY (letter);
ALTER TABLE ONLY public.event
    ADD CONSTRAINT event_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.import_content
    ADD CONSTRAINT import_content_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY public.job_chunk
    ADD CONSTRAINT job_chunk_pkey PRIMARY KEY (job, place);
ALTER TABLE ONLY public.job_death
    ADD CONSTRAINT job_death_pkey PRIMARY KEY (job, ordinal);
ALTER TABLE ONLY public.job_failure
    ADD CONSTRAINT job_failure_pkey PRIMARY KEY (job, letter);
ALTER TABLE ONLY public.job
    ADD CONSTRAINT job_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.letter
    ADD CONSTRAINT letter_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.letter_2026_12
    ADD CONSTRAINT letter_2026_12_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.letter_2027_01
    ADD CONSTRAINT letter_2027_01_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.month
    ADD CONSTRAINT month_pkey PRIMARY KEY (month);
ALTER TABLE ONLY public.origin
    ADD CONSTRAINT origin_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.part
    ADD CONSTRAINT part_pkey PRIMARY KEY (letter, kind);
ALTER TABLE ONLY public.part_2026_12
    ADD CONSTRAINT part_2026_12_pkey PRIMARY KEY (letter, kind);
ALTER TABLE ONLY public.part_2027_01
    ADD CONSTRAINT part_2027_01_pkey PRIMARY KEY (letter, kind);
ALTER TABLE ONLY public.rule
    ADD CONSTRAINT rule_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.rule_send
    ADD CONSTRAINT rule_send_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.schema_migration
    ADD CONSTRAINT schema_migration_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.timeline
    ADD CONSTRAINT timeline_pkey PRIMARY KEY (letter, revision);
ALTER TABLE ONLY public.timeline_2026_12
    ADD CONSTRAINT timeline_2026_12_pkey PRIMARY KEY (letter, revision);
ALTER TABLE ONLY public.timeline_2027_01
    ADD CONSTRAINT timeline_2027_01_pkey PRIMARY KEY (letter, revision);
ALTER TABLE ONLY public.trend
    ADD CONSTRAINT trend_pkey PRIMARY KEY (cause, hour);
ALTER TABLE ONLY public.unpaired
    ADD CONSTRAINT unpaired_pkey PRIMARY KEY (key, kind, mark, letter);
CREATE INDEX archive_run_id_idx ON public.archive_run USING btree (id) WHERE (ended_at IS NULL);
CREATE INDEX cause_origin_idx ON public.cause USING btree (origin);
CREATE INDEX compensation_due_at_idx ON public.compensation USING btree (due_at);
CREATE INDEX dedupe_letter_idx ON public.dedupe USING brin (letter);
CREATE INDEX job_due_at_idx ON public.job USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX job_expires_at_idx ON public.job USING btree (expires_at) WHERE (expires_at IS NOT NULL);
CREATE INDEX job_state_idx ON public.job USING btree (state) WHERE (state = ANY (ARRAY[2, 3]));
CREATE INDEX letter_cause_id_idx ON ONLY public.letter USING btree (cause, id);
CREATE INDEX letter_2026_12_cause_id_idx ON public.letter_2026_12 USING btree (cause, id);
CREATE INDEX letter_job_id_idx ON ONLY public.letter USING btree (job, id) WHERE (job IS NOT NULL);
CREATE INDEX letter_2026_12_job_id_idx ON public.letter_2026_12 USING btree (job, id) WHERE (job IS NOT NULL);
CREATE INDEX letter_origin_id_idx ON ONLY public.letter USING btree (origin, id);
CREATE INDEX letter_2026_12_origin_id_idx ON public.letter_2026_12 USING btree (origin, id);
CREATE INDEX letter_state_id_idx ON ONLY public.letter USING btree (state, id);
CREATE INDEX letter_2026_12_state_id_idx ON public.letter_2026_12 USING btree (state, id);
CREATE INDEX letter_2027_01_cause_id_idx ON public.letter_2027_01 USING btree (cause, id);
CREATE INDEX letter_2027_01_job_id_idx ON public.letter_2027_01 USING btree (job, id) WHERE (job IS NOT NULL);
CREATE INDEX letter_2027_01_origin_id_idx ON public.letter_2027_01 USING btree (origin, id);
CREATE INDEX letter_2027_01_state_id_idx ON public.letter_2027_01 USING btree (state, id);
CREATE INDEX lookup_hash_letter_idx ON ONLY public.lookup USING btree (hash, letter);
CREATE INDEX lookup_2026_12_hash_letter_idx ON public.lookup_2026_12 USING btree (hash, letter);
CREATE INDEX lookup_2027_01_hash_letter_idx ON public.lookup_2027_01 USING btree (hash, letter);
CREATE INDEX plan_letter_job_idx ON public.plan_letter USING btree (job);
CREATE INDEX rule_match_rule_due_at_idx ON public.rule_match USING btree (rule, due_at);
CREATE INDEX rule_send_sent_at_idx ON public.rule_send USING btree (sent_at);
ALTER INDEX public.letter_cause_id_idx ATTACH PARTITION public.letter_2026_12_cause_id_idx;
ALTER INDEX public.letter_job_id_idx ATTACH PARTITION public.letter_2026_12_job_id_idx;
ALTER INDEX public.letter_origin_id_idx ATTACH PARTITION public.letter_2026_12_origin_id_idx;
ALTER INDEX public.letter_pkey ATTACH PARTITION public.letter_2026_12_pkey;
ALTER INDEX public.letter_state_id_idx ATTACH PARTITION public.letter_2026_12_state_id_idx;
ALTER INDEX public.letter_cause_id_idx ATTACH PARTITION public.letter_2027_01_cause_id_idx;
ALTER INDEX public.letter_job_id_idx ATTACH PARTITION public.letter_2027_01_job_id_idx;
ALTER INDEX public.letter_origin_id_idx ATTACH PARTITION public.letter_2027_01_origin_id_idx;
ALTER INDEX public.letter_pkey ATTACH PARTITION public.letter_2027_01_pkey;
ALTER INDEX public.letter_state_id_idx ATTACH PARTITION public.letter_2027_01_state_id_idx;
ALTER INDEX public.lookup_hash_letter_idx ATTACH PARTITION public.lookup_2026_12_hash_letter_idx;
ALTER INDEX public.lookup_hash_letter_idx ATTACH PARTITION public.lookup_2027_01_hash_letter_idx;
ALTER INDEX public.part_pkey ATTACH PARTITION public.part_2026_12_pkey;
ALTER INDEX public.part_pkey ATTACH PARTITION public.part_2027_01_pkey;
ALTER INDEX public.timeline_pkey ATTACH PARTITION public.timeline_2026_12_pkey;
ALTER INDEX public.timeline_pkey ATTACH PARTITION public.timeline_2027_01_pkey;
