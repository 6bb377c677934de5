-- A broker or a fixer may have quoted the letter in saying why it failed.
WITH done AS (DELETE FROM erasure WHERE taken RETURNING letter)
UPDATE job_failure SET reason = 'the letter was erased' WHERE letter IN (SELECT letter FROM done);
