//! The quick form of `scripts/test-upgrade`, from a ledger that the release filled.

use crate::world::BINARY;

#[tokio::test]
async fn what_the_release_stored_reads_the_same_and_its_open_work_goes_on() {
    let kafka = std::env::var("TEST_KAFKA").expect("TEST_KAFKA names a broker; scripts/test starts one");
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/upgrade/8c5602c");

    ::upgrade::from_fixture(fixture.as_ref(), BINARY.as_ref(), &kafka).await.unwrap();
}
