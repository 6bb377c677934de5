COPY unpaired (key, kind, letter) FROM STDIN (FORMAT binary);
