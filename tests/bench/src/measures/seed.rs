//! Grows a ledger to a size. Open orders go through the API; closed ones are copies made in SQL.

use crate::systems::{Ledger, System};
use crate::trader::any_account;
use anyhow::Result;
use sqlx::{AssertSqlSafe, query, query_scalar, raw_sql};

/// A statement numbers its rows within one `intent_block`.
const ROWS_PER_STATEMENT: u64 = 1_000_000;

/// A fiftieth of the intents are then open, or more if the warm-up left more.
pub async fn grow(ledger: &Ledger, stored: u64) -> Result<()> {
    eprintln!("Growing the ledger to {stored} intents");
    let open = ledger.trader().acknowledged().count;
    let more_open = (stored / 50).saturating_sub(open);
    let closed = stored.saturating_sub(ledger.count("SELECT count(*) FROM intent").await? + more_open);

    const COLUMNS: &str = "
        SELECT attname::text FROM pg_attribute
        WHERE attrelid = 'intent'::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum";
    let columns: Vec<String> = query_scalar(COLUMNS).fetch_all(&ledger.database).await?;
    let values: Vec<_> = columns.iter().map(|column| value_of(column)).collect();
    let copy = format!(
        "WITH models AS MATERIALIZED (
           SELECT row_number() OVER () - 1 AS number, * FROM (
             SELECT DISTINCT ON (account_key) * FROM (SELECT * FROM intent WHERE state = 'VENUE_CONFIRMED_LIVE' LIMIT 10000) i) i)
         INSERT INTO intent SELECT {} FROM generate_series($1, $2) n
         JOIN models ON number = n % (SELECT count(*) FROM models)",
        values.join(", ")
    );
    for first in (0..closed).step_by(ROWS_PER_STATEMENT as usize) {
        let last = (first + ROWS_PER_STATEMENT).min(closed) - 1;
        let statement =
            query(AssertSqlSafe(copy.as_str())).bind(first as i64).bind(last as i64).bind(closed as i64);
        statement.execute(&ledger.database).await?;
    }
    // A ledger that grew by itself would have done this along the way.
    for chore in ["VACUUM ANALYZE intent", "CHECKPOINT"] {
        raw_sql(chore).execute(&ledger.database).await?;
    }
    ledger.trader().place_many(more_open, any_account).await
}

/// What a copy has in a column. Its refs ascend, which is quick to index, yet cover the range of real ones.
fn value_of(column: &str) -> String {
    match column {
        "ref" => "(lpad(to_hex(n * 4294967295 / $3), 8, '0') || right(md5(n || '/' || $3), 24))::uuid".into(),
        "seq" => "(SELECT nextval('intent_block')) + n - $1".into(),
        "intent_id" => "md5($3 || '/' || n)::uuid::text".into(),
        "state" => "'VENUE_CONFIRMED_CANCELED'".into(),
        "phase" => "'canceled'".into(),
        "hold" => "0".into(),
        "due_at" => "NULL".into(),
        _ => format!(r#"models."{column}""#),
    }
}
