COPY plan_letter (job, letter, cause, revision, target, repair, lane, lane_offset, same_offset,
                  same_content, once_per, is_precedent, redirect, account, sort_key, is_left_out,
                  amount, is_unsummed)
FROM STDIN (FORMAT binary);
