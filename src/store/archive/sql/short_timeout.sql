-- For a transaction that holds up ingest.
SELECT set_config('statement_timeout', '900ms', true);
