//! Money from one account to another.

use super::{columns, deposit, rows};
use crate::world::{Api, Reply, World, buy};
use futures_util::future::join_all;
use protocol::operator::Transferred;
use serde_json::json;

pub async fn transfer(world: &World, id: &str, from: &str, to: &str, amount: &str) -> Reply {
    let transfer = json!({"transfer_id": id, "from": from, "to": to, "asset": "USD", "amount": amount});
    world.operator.post("/v1/tenants/acme/transfers", transfer).await
}

async fn movements(world: &World, account: &str) -> Vec<String> {
    columns(&rows(&world.acme.api, "movements", &format!("account={account}")).await, "kind amount")
}

pub async fn move_money_once_or_not_at_all(world: &World) {
    let outcome =
        |reply: Reply| columns(&[reply.expect(200).read()], "replayed from_balance/total to_balance/total");
    deposit(world, "ann", "100").await;

    assert_eq!(outcome(transfer(world, "rent", "ann", "bob", "30").await), ["false 70 30"]);
    assert_eq!(outcome(transfer(world, "rent", "ann", "bob", "30.0").await), ["true 70 30"]);
    let conflict = transfer(world, "rent", "ann", "eve", "31").await.expect_problem(409, "payload_conflict");
    assert_eq!(conflict["fields"], json!(["to", "amount"]));
    transfer(world, "loan", "ann", "bob", "70.01").await.expect_problem(422, "insufficient_funds");
    for (to, amount) in [("ann", "1"), ("bob", "0"), ("bob", "-1")] {
        transfer(world, "loan", "ann", to, amount).await.expect_problem(400, "invalid_request");
    }

    let Api { url, secret } = &world.operator;
    let command = format!("transfer acme ann bob 20 USD --id loan --console-url {url} --token={secret}");
    for said in ["Booked", "Already booked"] {
        let printed = world.ledger.run(&Vec::from_iter(command.split(' '))).await.unwrap();
        assert_eq!(printed, format!("{said}: 20 USD. ann has 50, and bob has 50."));
    }
    assert_eq!(movements(world, "ann").await, ["funding 100", "transfer -30", "transfer -20"]);
    assert_eq!(movements(world, "bob").await, ["transfer 30", "transfer 20"]);
    assert_eq!(movements(world, "eve").await, [""; 0]);
}

pub async fn take_neither_held_nor_halted_money(world: &World) {
    world.globex.rest(buy("1", "60000")).await;
    let all_and_more =
        json!({"transfer_id": "x", "from": "demo", "to": "ann", "asset": "USD", "amount": "940001"});
    let refusal = world.operator.post("/v1/tenants/globex/transfers", all_and_more).await;
    refusal.expect_problem(422, "insufficient_funds");

    let act = async |verb: &str| {
        let path = format!("/v1/tenants/acme/accounts/frozen/{verb}");
        world.operator.post(&path, json!({"reason": "A stolen password."})).await.expect(200);
    };
    deposit(world, "frozen", "10").await;
    deposit(world, "friend", "10").await;
    act("halt").await;
    transfer(world, "out", "frozen", "friend", "1").await.expect_problem(409, "halted");
    transfer(world, "in", "friend", "frozen", "2").await.expect(200);
    act("resume").await;
    transfer(world, "out", "frozen", "friend", "1").await.expect(200);

    assert_eq!(movements(world, "frozen").await, ["funding 10", "transfer 2", "transfer -1"]);
    assert_eq!(movements(world, "friend").await, ["funding 10", "transfer -2", "transfer 1"]);
}

/// Each is also sent twice at once.
pub async fn may_cross_each_other(world: &World) {
    deposit(world, "east", "100").await;
    deposit(world, "west", "100").await;

    let send = async |number: u32| {
        let (from, to, amount) = if number % 4 < 2 { ("east", "west", "3") } else { ("west", "east", "1") };
        let reply = transfer(world, &format!("crossing-{}", number / 2), from, to, amount).await;
        reply.expect(200).read::<Transferred>().replayed
    };
    let replays = join_all((0..32).map(send)).await;

    assert_eq!(replays.into_iter().filter(|is_replay| *is_replay).count(), 16);
    for (account, total) in [("east", "84"), ("west", "116")] {
        world.acme.for_account(account).has("USD", total, "0").await;
        assert_eq!(movements(world, account).await.len(), 1 + 16);
    }
}
