//! Rows of the first release that the stored sample of its database lacks.

use crate::world::World;
use sqlx::{AssertSqlSafe, query_scalar, raw_sql};

/// The position stands at 5, which includes an adjustment of 2 for the first incident. Two more are open.
const RELEASED_ROWS: &str = r#"
    INSERT INTO operator (name, role) VALUES ('alice', 'act');
    INSERT INTO position VALUES (1, md5('demo')::uuid, 'M/INR', 5, 2, now());
    INSERT INTO incident (kind, venue, tenant_id, detail, cause)
    SELECT 'position_mismatch', 'north', 1, '', 'north/1/' || md5('demo') || '/M/INR/' || figures
    FROM unnest(ARRAY['0/2', '2/1', '2/-0.5']) figures;
    INSERT INTO incident (kind, venue, tenant_id, ref, detail, cause)
    VALUES ('position_mismatch', 'north', 1, md5('order')::uuid, '', 'north/3/1/' || md5('order'));
    INSERT INTO venue (name, url) VALUES ('north', ''), ('south', '');
    INSERT INTO halt (venue, reason) VALUES ('north', 'A drill.'), ('south', 'The venue has lost history.');
    INSERT INTO incident (kind, venue, detail, cause, opened_at) VALUES ('journal_changed', 'north', '', '', now() + '1 s');
    INSERT INTO action (operator, verb, subject, note) VALUES ('alice', 'halt', 'venue north', 'A drill.')"#;

#[tokio::test]
async fn halts_get_their_authors_and_a_position_its_latest_incident() {
    let world = World::start().await;
    let mut db = world.db.acquire().await.unwrap().detach();
    raw_sql("CREATE SCHEMA released; SET search_path = released").execute(&mut db).await.unwrap();
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/shared/store/migrations")).unwrap();
    let mut files = Vec::from_iter(files.map(|file| {
        let path = file.unwrap().path();
        let number: u32 =
            path.file_name().unwrap().to_str().unwrap().split('_').next().unwrap().parse().unwrap();
        (number, std::fs::read_to_string(path).unwrap())
    }));
    files.push((4, RELEASED_ROWS.into()));
    files.sort_by_key(|(number, _)| *number);
    for (_, sql) in files {
        raw_sql(AssertSqlSafe(sql)).execute(&mut db).await.unwrap();
    }

    let halts = query_scalar::<_, String>("SELECT venue || ' ' || set_by FROM halt ORDER BY venue, id");
    assert_eq!(halts.fetch_all(&mut db).await.unwrap(), ["north alice", "north (ledger)", "south (ledger)"]);
    let gaps = query_scalar::<_, String>(
        "SELECT concat_ws(' ', incident, instrument, at_venue, in_ledger) FROM position_gap",
    );
    assert_eq!(gaps.fetch_all(&mut db).await.unwrap(), ["3 M/INR 4.5 5"]);
}
