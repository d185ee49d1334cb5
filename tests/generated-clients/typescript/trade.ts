// Trades through a generated client. scripts/test-generated-client makes `ledger.ts`, and runs this.

import assert from "node:assert/strict";
import createClient from "openapi-fetch";
import type { paths } from "./ledger.js";

const { API_URL, API_KEY } = process.env;
assert(API_URL && API_KEY, "API_URL and API_KEY must be set");

// Fills also come as CSV, which this client never asks for.
type Json = "application/json" | "application/problem+json";
const client = createClient<paths, Json>({ baseUrl: API_URL, headers: { Authorization: `Bearer ${API_KEY}` } });

const placed = await client.POST("/v1/intents", {
  params: { header: { Prefer: "wait=20" } },
  body: {
    intent_id: "typescript-fill",
    account: "demo",
    instrument: "BTC-USD",
    side: "buy",
    order_type: "limit",
    quantity: "0.25",
    price: "65000",
  },
});
assert(placed.data, JSON.stringify(placed.error));
const { ref, state } = placed.data;
assert.equal(state, "VENUE_CONFIRMED_FILLED");

const read = await client.GET("/v1/refs/{ref}", { params: { path: { ref } } });
assert(read.data?.payload, JSON.stringify(read.error));
const { order_type, price } = read.data.payload;
assert.deepEqual([order_type, price], ["limit", "65000"]);

const page = await client.GET("/v1/fills", { params: { query: { account: "demo", instrument: "BTC-USD" } } });
assert(page.data, JSON.stringify(page.error));
const fills = page.data.fills.filter((fill) => fill.ref === ref);
assert.deepEqual(
  fills.map((fill) => [fill.kind, fill.quantity, fill.price]),
  [["trade", "0.25", "64000"]],
);

console.log("The TypeScript client placed an order, and read its payload and its fill.");
