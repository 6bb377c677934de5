-- One row of lookup_copy.
INSERT INTO lookup (hash, letter) VALUES ($1, $2);
