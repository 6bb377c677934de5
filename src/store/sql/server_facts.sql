SELECT current_setting('server_version'), current_setting('server_version_num')::int4 / 10000,
       current_setting('server_encoding'), current_setting('fsync')::bool,
       current_setting('full_page_writes')::bool, clock_timestamp();
