# A trial: one replica of each service, and a tenant that trades on the reference venue.
postgres:
  urlSecret: {name: ledger-postgres}
kafka:
  brokers: [kafka:9092]
defaults:
  replicas: 1
referenceVenue:
  enabled: true
tenants:
  acme:
    sandbox: true
    markets:
      BTC-USD: {venue: sandbox, tick: "0.01", lot: "0.00000001"}
