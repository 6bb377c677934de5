-- What a job's balance rests on. Both tables hold only ids, and outlive the letters.

-- The letters of each job's plan, sorted, a thousand to a row.
CREATE TABLE job_plan (
    job     uuid NOT NULL,
    first   uuid NOT NULL,
    letters uuid[] NOT NULL,
    PRIMARY KEY (job, first)
);
ALTER TABLE job_plan ALTER letters SET STORAGE EXTERNAL;

-- The letter that each one's message became when it died again, or was drained again.
CREATE TABLE succession (
    letter    uuid PRIMARY KEY,
    successor uuid NOT NULL UNIQUE
);
