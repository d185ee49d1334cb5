-- Moves a feed's position from ($3, $4) to ($5, $6), but only if it has reached the former: Kafka may have lost the
-- page before (invariant 8). A `skip` counts within its own page, so it cannot be compared with the end of another.
UPDATE feed SET after = $5, skip = $6
WHERE venue = $1 AND journal = $2 AND (after, skip) >= ($3, $4) AND (after, skip) < ($5, $6) AND ($4 = 0 OR after = $3)
