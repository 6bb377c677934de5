DELETE FROM erasure_list WHERE job IS NULL AND used_at < now() - interval '1 day';
