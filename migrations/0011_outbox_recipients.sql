-- A mail that only some of its recipients took waits on as a row for each of the others.
ALTER TABLE outbox ADD COLUMN recipient text NOT NULL DEFAULT ''; -- '' is all of the notifier's
