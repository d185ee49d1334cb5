//! A short run of `scripts/chaos`, in which each kind of fault fires once.
//!
//! It is a test binary of its own so that it runs alone. Its clients offer a fixed rate, which in a debug build takes
//! most of two cores, and a ledger that is starved by other tests fails the checks that an order is not held up.

const BINARY: &str = env!("CARGO_BIN_EXE_intent-ledger");

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn every_fault_once_breaks_no_promise() {
    let kafka = std::env::var("TEST_KAFKA").expect("TEST_KAFKA names a broker; scripts/test starts one");
    let options = chaos::Options { minutes: 0, seed: 1, rate: 40, fix: false, binary: BINARY.into(), kafka };

    let report = chaos::run(&options).await.unwrap();

    assert!(report.violations.is_empty(), "{report}");
    assert!(report.orders.get("VENUE_CONFIRMED_FILLED").is_some_and(|filled| *filled > 0), "{report}");
}
