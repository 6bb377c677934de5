-- Has PostgreSQL write over a megabyte to a temporary file, where it makes new tables. That needs
-- no right, and leaves nothing behind. It writes nothing if temp_file_limit would forbid it.
SELECT count(*)
  FROM generate_series(1, CASE
           WHEN set_config('work_mem', '64kB', true) IS NOT NULL
            AND set_config('temp_tablespaces',
                           coalesce(quote_ident(nullif(current_setting('default_tablespace'), '')), ''),
                           true) IS NOT NULL
            AND pg_size_bytes(current_setting('temp_file_limit')) NOT BETWEEN 0 AND 4194304
           THEN 100000
       END);
