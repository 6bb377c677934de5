-- $1 job
INSERT INTO event (kind, subject) VALUES ('approval_needed', $1::text);
