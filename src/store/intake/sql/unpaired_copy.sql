COPY unpaired (key, origin, tag, letter, kind, was_near_miss) FROM STDIN (FORMAT binary);
