WITH words AS (DELETE FROM erasure_words WHERE taken)
DELETE FROM erasure WHERE taken;
