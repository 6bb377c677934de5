-- $1 month, $2 generation, $3 manifest, $4 whether it has letters, $5 whether it was found in the
-- archive. One that was not must follow directly on the one that is here.
WITH saved AS (
    INSERT INTO archive_month AS a (month, generation, manifest, adopted, settled)
    VALUES ($1::int8, $2::int8, $3::bytea, $5::bool, $5)
        ON CONFLICT (month) DO UPDATE
       SET generation = excluded.generation, manifest = excluded.manifest,
           settled = a.settled AND excluded.settled
     WHERE a.generation = $2 - 1 OR ($5 AND a.generation < $2)
    RETURNING month
)
UPDATE month SET archived = $4::bool WHERE month IN (SELECT month FROM saved);
