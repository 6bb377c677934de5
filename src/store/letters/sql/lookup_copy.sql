COPY lookup (hash, letter) FROM STDIN (FORMAT binary);
