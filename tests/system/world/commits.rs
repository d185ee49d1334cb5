//! Stopping a service's transaction in the middle of its commit.

use super::{World, until};
use sqlx::{AssertSqlSafe, Connection, PgConnection, raw_sql};

/// Commits wait for a lock that this connection has.
pub struct HeldCommit(PgConnection);

impl World {
    /// Holds the commit of the receipt for this id.
    pub async fn hold_receipt_of(&self, id: &str) -> HeldCommit {
        self.hold_commit("INSERT ON intent", &format!("NEW.intent_id = '{id}'")).await
    }

    /// Holds the commit of the next send permit.
    pub async fn hold_permit(&self) -> HeldCommit {
        self.hold_commit("UPDATE ON intent", "OLD.permit_at IS NULL AND NEW.permit_at IS NOT NULL").await
    }

    pub async fn hold_writes_to(&self, table: &str) -> HeldCommit {
        self.hold_commit(&format!("INSERT ON {table}"), "true").await
    }

    async fn hold_commit(&self, event: &str, condition: &str) -> HeldCommit {
        let sql = format!(
            "CREATE FUNCTION wait_for_the_test() RETURNS trigger LANGUAGE plpgsql SET lock_timeout = 0 AS $$
             BEGIN PERFORM pg_advisory_xact_lock_shared(7, 7); RETURN NULL; END $$;
             CREATE CONSTRAINT TRIGGER held AFTER {event} INITIALLY DEFERRED
               FOR EACH ROW WHEN ({condition}) EXECUTE FUNCTION wait_for_the_test();
             SELECT pg_advisory_lock(7, 7);"
        );
        let mut db = self.db.acquire().await.unwrap().detach();
        raw_sql(AssertSqlSafe(sql)).execute(&mut db).await.unwrap();
        HeldCommit(db)
    }
}

impl HeldCommit {
    pub async fn is_reached(&mut self) {
        let sql = "SELECT EXISTS (SELECT FROM pg_locks WHERE (classid, objid) = (7, 7) AND NOT granted)";
        until("the commit begins", async || sqlx::query_scalar(sql).fetch_one(&mut self.0).await.unwrap())
            .await;
    }

    /// The commit fails, as if its sender had died a moment earlier.
    pub async fn abort(mut self) {
        let end = "SELECT pg_terminate_backend(pid, 60000) FROM pg_locks WHERE (classid, objid) = (7, 7) AND NOT granted";
        raw_sql(end).execute(&mut self.0).await.unwrap();
        self.let_through().await;
    }

    pub async fn let_through(self) {
        self.0.close().await.unwrap();
    }
}
