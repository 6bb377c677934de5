-- $1 targets
SELECT count(*) FROM deleted_send WHERE target = ANY($1::int8[]) AND state = 3;
