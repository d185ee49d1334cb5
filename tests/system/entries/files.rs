//! Fills and movements as CSV.

use super::books::Trades;
use super::transfers::transfer;
use super::{columns, deposit, rows, spelled, time};
use crate::world::World;
use reqwest::{Method, Response};
use rig::Service;

async fn export(world: &World, path: &str) -> Response {
    let request = world.acme.api.request(Method::GET, path).header("accept", "text/csv");
    let response = request.send().await.unwrap().error_for_status().unwrap();
    assert_eq!(response.headers()["content-type"], "text/csv; charset=utf-8");
    response
}

async fn lines(file: Response) -> Vec<String> {
    file.text().await.unwrap().split_terminator("\r\n").map(Into::into).collect()
}

pub async fn fills_keep_text_and_numbers_apart(world: &World, trades: &Trades) {
    let file = lines(export(world, "/v1/fills?account=ann").await).await;

    let fills = rows(&world.acme.api, "fills", "account=ann").await;
    assert_eq!(file.len(), 1 + fills.len());
    assert_eq!(
        file[0],
        "ref,intent_id,account,instrument,side,fill_id,quantity,price,notional,fees,at,kind,fee,fee_asset,booked_at,\
         account_key"
    );
    let [at, booked_at] = ["at", "booked_at"].map(|name| spelled(time(&fills[2][name])));
    let (order, key) = (trades.sold.reference, &columns(&fills, "account_key")[2]);
    let fees = r#""{""USD"":""-4.5""}""#;
    assert_eq!(
        file[3],
        format!(
            "{order},'=1+1,ann,ETH-USD,sell,T2,-0.5,9000,-4500,{fees},{at},reversal,-4.5,USD,{booked_at},{key}"
        )
    );
}

pub async fn movements_keep_text_and_numbers_apart(world: &World) {
    let from = spelled(chrono::Utc::now());
    deposit(world, "=SUM(A1)", "5").await;
    for to in ["-7", "@a, \"b\"", "'quoted"] {
        transfer(world, to, "=SUM(A1)", to, "1.5").await.expect(200);
    }

    let file = lines(export(world, &format!("/v1/movements?from={from}")).await).await;

    let movements = rows(&world.acme.api, "movements", &format!("from={from}")).await;
    let middles = [
        "'=SUM(A1),USD,5,funding",
        "'=SUM(A1),USD,-1.5,transfer",
        "'-7,USD,1.5,transfer",
        "'=SUM(A1),USD,-1.5,transfer",
        r#""'@a, ""b""",USD,1.5,transfer"#,
        "'=SUM(A1),USD,-1.5,transfer",
        "''quoted,USD,1.5,transfer",
    ];
    let mut expected = vec!["at,account,asset,amount,kind,ref,account_key".to_owned()];
    for (index, (middle, key)) in middles.into_iter().zip(columns(&movements, "account_key")).enumerate() {
        expected.push(format!("{},{middle},,{key}", spelled(time(&movements[index]["at"]))));
    }
    assert_eq!(file, expected);
}

/// Intake reads 2,000 entries at a time.
pub async fn a_long_file_is_of_one_moment(world: &World) {
    deposit(world, "bulk", "1").await;
    let more = "WITH added AS (
          INSERT INTO entry (at, tenant_id, kind, account_key, assets, amounts)
          SELECT now(), tenant_id, 'funding', account_key, '{USD}', ARRAY[amount]
          FROM account, generate_series(2, 6500) amount WHERE name = 'bulk' ORDER BY amount
          RETURNING account_key, amounts[1] AS amount)
        UPDATE balance SET total = total + (SELECT sum(amount) FROM added)
        WHERE account_key IN (SELECT account_key FROM added)";
    sqlx::raw_sql(more).execute(&world.db).await.unwrap();
    let amounts = async |file| {
        let amount = |line: &String| line.split(',').nth(3).unwrap().parse::<u32>().unwrap();
        Vec::from_iter(lines(file).await[1..].iter().map(amount))
    };

    let begun = export(world, "/v1/movements?account=bulk").await;
    let intake = world.ledger.replica(Service::Intake, 0);
    intake.freeze().unwrap();
    deposit(world, "bulk", "6501").await;
    intake.thaw().unwrap();

    assert_eq!(amounts(begun).await, Vec::from_iter(1..=6500));
    let later = export(world, "/v1/movements?account=bulk&order=desc").await;
    assert_eq!(amounts(later).await, Vec::from_iter((1..=6501).rev()));
}
