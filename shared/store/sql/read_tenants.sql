SELECT id, name, salt, sandbox, enforce_funds, max_unknown, orders_per_second, cancels_per_second,
  data_owner, on_call_owner, order_state_owner, audit_detail_seconds, personal_data_seconds,
  EXISTS (SELECT FROM halt WHERE tenant_id = tenant.id AND instrument IS NULL) AS "halted!"
FROM tenant WHERE id = ANY ($1)
