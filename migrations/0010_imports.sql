-- Imports tell files apart, and take a letter that is larger than a request.

-- A digest of the file that had the line. NULL in older rows, which the next such file takes over.
ALTER TABLE import_content ADD file uuid;

-- What has come so far of a letter that is sent in pieces.
CREATE TABLE import_piece (
    upload    uuid NOT NULL,
    start     int8 NOT NULL, -- its offset in the packed Letter
    content   bytea NOT NULL,
    stored_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (upload, start)
);
ALTER TABLE import_piece ALTER content SET STORAGE EXTERNAL;
