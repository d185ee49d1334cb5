# The least that installs. Tenants are applied apart from the chart.
postgres:
  urlSecret: {name: ledger-postgres}
kafka:
  brokers: [kafka:9092]
