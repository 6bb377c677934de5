-- What other tables keep of the erased letters, or may. Each is read once, and `erasure` by its key:
-- its statistics are never fresh enough for a join.
WITH compensations AS (
    DELETE FROM compensation c WHERE (SELECT taken FROM erasure e WHERE e.letter = c.letter)
    RETURNING 1
), failures AS (
    -- A broker or a fixer may have quoted the letter in saying why it failed.
    UPDATE job_failure f SET reason = 'the letter was erased'
     WHERE reason <> 'the letter was erased'
       AND (SELECT taken FROM erasure e WHERE e.letter = f.letter)
    RETURNING 1
), claims AS (
    DELETE FROM once_claim c WHERE (SELECT taken FROM erasure e WHERE e.letter = c.letter)
    RETURNING 1
), sort_keys AS (
    -- Of a plan that is being made, or that a crash left behind.
    DELETE FROM plan_letter p
     WHERE sort_key IS NOT NULL AND (SELECT taken FROM erasure e WHERE e.letter = p.letter)
    RETURNING 1
), parts AS (
    DELETE FROM unpaired u WHERE (SELECT taken FROM erasure e WHERE e.letter = u.letter)
    RETURNING 1
), parts_by_id AS (
    DELETE FROM unpaired_by_id u WHERE (SELECT taken FROM erasure e WHERE e.letter = u.letter)
    RETURNING 1
), lists AS (
    -- They may hold values that --by read from the letters.
    DELETE FROM cause_list RETURNING 1
), pieces AS (
    -- They cannot be read until they are whole. An import that is under way has to be run again.
    DELETE FROM import_piece RETURNING upload
)
SELECT 'queued compensations', count(*) FROM compensations
 UNION ALL SELECT 'reasons of failed replays', count(*) FROM failures
 UNION ALL SELECT '--once-per claims', count(*) FROM claims
 UNION ALL SELECT '--order-by values of unfinished plans', count(*) FROM sort_keys
 UNION ALL SELECT 'pairing keys', (SELECT count(*) FROM parts) + (SELECT count(*) FROM parts_by_id)
 UNION ALL SELECT 'lists of causes that were being read', count(*) FROM lists
 UNION ALL SELECT 'unfinished imports of large letters', count(DISTINCT upload) FROM pieces;
