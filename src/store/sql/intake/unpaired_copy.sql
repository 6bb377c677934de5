COPY unpaired (key, kind, mark, letter) FROM STDIN (FORMAT binary);
