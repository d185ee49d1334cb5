apiVersion: v2
name: intent-ledger
description: An order gateway that sends an order at most once and gives no verdict without evidence
type: application
version: 0.1.0
appVersion: "0.1.0"
# The image needs no shell, so preStop uses the sleep action, which is on from 1.30.
kubeVersion: ">=1.30.0-0"
keywords: [orders, trading, idempotency, postgresql, kafka]
