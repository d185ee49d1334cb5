SELECT id, name, salt, sandbox, enforce_funds, max_unknown, orders_per_second, cancels_per_second, max_open_orders,
  orders_per_second_per_account, data_owner, on_call_owner, order_state_owner, audit_detail_seconds, personal_data_seconds,
  id_scope, allowed_origins,
  EXISTS (SELECT FROM halt WHERE tenant_id = tenant.id AND instrument IS NULL AND account_key IS NULL) AS "halted!",
  ARRAY (SELECT account_key FROM halt WHERE tenant_id = tenant.id AND account_key IS NOT NULL) AS "halted_accounts!"
FROM tenant WHERE id = ANY ($1)
