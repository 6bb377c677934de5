-- $1 letter, $2 the id minted for the arrival
SELECT FROM part WHERE letter = $1::uuid AND coalesce(arrival, letter) = $2::uuid;
