-- $1 letter, $2 the id minted for the arrival
SELECT FROM letter WHERE id = $1::uuid AND $2::uuid IN (id, report_arrival, copy_arrival);
