-- $1 job
INSERT INTO event (kind, subject) VALUES ('job_paused', $1::text);
