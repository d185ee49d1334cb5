//! Reading the ledger: fills, movements, trails and listings (invariant 14). Each test takes its world through
//! several steps, since starting one costs more than all of them.

mod books;
mod files;
mod late_commits;
mod listings;
mod trail;
mod transfers;

use crate::world::{Api, World, new_id};
use chrono::SecondsFormat;
use domain::{IncidentKind, Timestamp};
use serde_json::{Value, json};

#[tokio::test]
async fn fills_and_movements_explain_every_balance() {
    let world = World::with(|setup| (setup.fee_rate, setup.file.fee_allowance) = ("0.001", "0.001")).await;
    let trades = books::trade(&world).await;

    books::fills_are_exact(&world, &trades).await;
    books::fills_are_found_by_the_venues_time(&world).await;
    books::movements_are_exact(&world, &trades).await;
    books::pages_may_end_within_an_entry(&world).await;
    books::past_balances_follow_the_movements(&world).await;
    books::commands_show_the_same(&world, &trades).await;
    files::fills_keep_text_and_numbers_apart(&world, &trades).await;
    world.settles().await;
    books::verify_names_each_difference(&world, &trades).await;
}

#[tokio::test]
async fn every_order_can_be_found_and_tells_its_whole_story() {
    let world = World::start().await;

    let order = trail::eventful_order(&world).await;
    trail::tells_who_did_what(&world, &order).await;
    trail::reads_the_same_in_pages(&world, &order).await;
    trail::a_liquidation_is_read_by_its_ref(&world).await;
    listings::a_resting_day_order_ends_a_wait(&world).await;
    listings::the_stream_starts_from_a_time(&world).await;
    listings::intents_are_filtered(&world).await;
    world.finish_with_incidents(&[IncidentKind::OrderAdopted]).await;
}

#[tokio::test]
async fn money_moves_whole_and_no_reader_misses_a_row() {
    let world = World::start().await;

    transfers::move_money_once_or_not_at_all(&world).await;
    transfers::take_neither_held_nor_halted_money(&world).await;
    transfers::may_cross_each_other(&world).await;
    books::each_of_many_assets_is_found(&world).await;
    files::movements_keep_text_and_numbers_apart(&world).await;
    files::a_long_file_is_of_one_moment(&world).await;
    late_commits::movements_wait_for_an_earlier_one(&world).await;
    late_commits::intents_wait_for_an_earlier_one(&world).await;
    world.finish().await;
}

/// One page of `/v1/{listing}?{query}`.
pub async fn rows(api: &Api, listing: &str, query: &str) -> Vec<Value> {
    let page: Value = api.get(&format!("/v1/{listing}?{query}")).await.expect(200).read();
    assert_eq!(page["next_cursor"], Value::Null, "{listing}?{query} has more than a page");
    page[listing].as_array().unwrap().clone()
}

/// The member `list` of every page of `path`, whose query has a `limit`.
async fn pages(api: &Api, path: &str, list: &str) -> Vec<Vec<Value>> {
    let (mut pages, mut cursor) = (Vec::new(), Some(String::new()));
    while let Some(after) = cursor {
        let page: Value = api.get(&format!("{path}&cursor={after}")).await.expect(200).read();
        pages.push(page[list].as_array().unwrap().clone());
        cursor = page["next_cursor"].as_str().map(Into::into);
    }
    pages
}

/// A line for each row, with the values at these paths, such as `kind fees/USD`. One that is null or absent is `-`.
pub fn columns(rows: &[Value], paths: &str) -> Vec<String> {
    let cell = |row: &Value, path| match row.pointer(&format!("/{path}")) {
        None | Some(Value::Null) => "-".into(),
        Some(Value::String(text)) => text.clone(),
        Some(other) => other.to_string(),
    };
    rows.iter().map(|row| Vec::from_iter(paths.split(' ').map(|path| cell(row, path))).join(" ")).collect()
}

pub fn time(value: &Value) -> Timestamp {
    serde_json::from_value(value.clone()).unwrap()
}

/// As a query and a CSV file have it.
pub fn spelled(time: Timestamp) -> String {
    time.to_rfc3339_opts(SecondsFormat::Micros, true)
}

/// Gives dollars to an account of acme's that does not trade, and that [`World::finish`] therefore leaves out.
async fn deposit(world: &World, account: &str, amount: &str) {
    let funding = json!({"funding_id": new_id(), "account": account, "asset": "USD", "amount": amount});
    world.operator.post("/v1/tenants/acme/fundings", funding).await.expect(200);
}

/// What `intent-ledger order LINE` prints, with single spaces, and without the time that a line begins with.
async fn printed(world: &World, api: &Api, line: &str) -> Vec<String> {
    let command = format!("order {line} --url {} --api-key={}", api.url, api.secret);
    let text = world.ledger.run(&Vec::from_iter(command.split(' '))).await.unwrap();
    let tidy = |line: &str| {
        let words = Vec::from_iter(line.split_whitespace());
        let has_time = words.first().is_some_and(|word| word.parse::<chrono::NaiveDate>().is_ok());
        words[if has_time { 2 } else { 0 }..].join(" ")
    };
    text.lines().map(tidy).collect()
}
