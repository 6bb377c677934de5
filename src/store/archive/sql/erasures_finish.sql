-- A broker or a fixer may have quoted the letter in saying why it failed.
-- A list of causes may hold values that --by read from it.
WITH done AS (DELETE FROM erasure WHERE taken RETURNING letter), lists AS (DELETE FROM cause_list)
UPDATE job_failure SET reason = 'the letter was erased' WHERE letter IN (SELECT letter FROM done);
