-- The number of the redirect that a plan applied to a letter, or 0.
ALTER TABLE plan_letter ADD redirect int4 NOT NULL DEFAULT 0;

-- The same for an unfinished job, whose summary says where each redirect leads. So a letter goes
-- where its plan said, whatever config the worker has.
CREATE TABLE job_redirect (
    job      uuid NOT NULL,
    letter   uuid NOT NULL,
    redirect int4 NOT NULL,
    PRIMARY KEY (job, letter)
);
