COPY timeline (letter, revision, entry) FROM STDIN (FORMAT binary);
