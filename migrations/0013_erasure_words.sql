-- An erasure follows its letters' values into notes, queries and repairs, and gives a receipt.

-- For some of the letters in `erasure`: digests of their words, as src/letter/erasure/words.h makes
-- them. They go when the erasure is complete.
CREATE TABLE erasure_words (
    id    int8 GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    words int8[] NOT NULL,
    named int8[] NOT NULL, -- of the erasure's query
    taken bool NOT NULL DEFAULT false
);
ALTER TABLE erasure_words ALTER words SET STORAGE EXTERNAL;

ALTER TABLE archive_run ADD receipt bytea; -- a packed ErasureReceipt
