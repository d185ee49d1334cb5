-- Why history is taken as lost. There is no row if it is not, or if an order or amend has yet to be presumed sent.
SELECT coalesce(lost_because, format('PostgreSQL went from %s to %s', history, present_history())) AS "cause!"
FROM ledger
WHERE (history <> present_history() OR lost_because IS NOT NULL) AND NOT EXISTS (
  SELECT FROM intent WHERE tenant_id = ANY (ARRAY (SELECT id FROM tenant)) AND phase = 'active'
    AND state IN ('RECEIVED', 'DISPATCHING') AND kind IN ('place', 'amend') AND permit_at IS NULL)
FOR UPDATE
