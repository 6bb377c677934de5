-- $1 month. Says whether the trends have yet to count its letters.
UPDATE archive_month SET restored_at = now() WHERE month = $1::int8 RETURNING adopted;
