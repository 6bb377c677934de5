SELECT max(ended_at) FROM archive_run WHERE state = 3 AND handled_before IS NOT NULL;
