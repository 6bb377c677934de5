-- What a job's balance rests on. Both tables hold only ids, and outlive the letters.

-- The letters of each job's plan, sorted, a thousand to a row.
CREATE TABLE job_plan (
    job     uuid NOT NULL,
    first   uuid NOT NULL,
    letters uuid[] NOT NULL,
    PRIMARY KEY (job, first)
);
ALTER TABLE job_plan ALTER letters SET STORAGE EXTERNAL;

-- The letters that each one's message came back as: it died again, or was drained again. One that
-- does not close the earlier letter is a second such arrival, or is only probably that message.
CREATE TABLE succession (
    successor uuid PRIMARY KEY,
    letter    uuid NOT NULL,
    closes    boolean NOT NULL
);
CREATE INDEX succession_letter ON succession (letter);
