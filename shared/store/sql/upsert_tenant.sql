INSERT INTO tenant (name, sandbox, enforce_funds, max_unknown, orders_per_second, cancels_per_second,
  data_owner, on_call_owner, order_state_owner, audit_detail_seconds, personal_data_seconds, max_open_orders,
  orders_per_second_per_account, id_scope, allowed_origins)
VALUES ($1, $2, $3, $4::bigint, $5::bigint, $6::bigint, $7, $8, $9, $10, $11, $12::bigint, $13::bigint, $14, $15)
ON CONFLICT (name) DO UPDATE SET sandbox = $2, enforce_funds = $3, max_unknown = $4, orders_per_second = $5,
  cancels_per_second = $6, data_owner = $7, on_call_owner = $8, order_state_owner = $9, audit_detail_seconds = $10,
  personal_data_seconds = $11, max_open_orders = $12, orders_per_second_per_account = $13, id_scope = $14,
  allowed_origins = $15
