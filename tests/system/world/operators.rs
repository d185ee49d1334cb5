//! What operators see and do: incidents, audits, and changes that take two of them.

use super::{Api, Reply, Submitted, World, eventually, until};
use domain::IncidentKind;
use protocol::operator::{IncidentReport, Incidents, Proposal};
use serde_json::{Value, json};

impl World {
    /// Oldest first, resolved ones too.
    pub async fn incidents(&self) -> Vec<IncidentReport> {
        let reply = self.operator.get("/v1/incidents?status=all").await.expect(200);
        reply.read::<Incidents>().incidents.into_iter().rev().collect()
    }

    /// Waits for the first incident of this kind.
    pub async fn incident(&self, kind: IncidentKind) -> IncidentReport {
        eventually(async || {
            let all = self.incidents().await;
            all.iter().find(|it| it.kind == kind).cloned().ok_or_else(|| format!("for {kind} among {all:?}"))
        })
        .await
    }

    /// Rounds of audits, over both tenants, in which the feed kept up with the snapshot.
    pub async fn audits_done(&self) -> u32 {
        self.metric("ledger_audits_total", &[("result", "done")]).await as u32 / 2
    }

    /// Waits for two whole audits, which is enough for any difference to become an incident.
    pub async fn is_audited(&self) {
        let so_far = self.audits_done().await;
        until("two more audits are done", async || self.audits_done().await >= so_far + 3).await;
    }

    /// Checks that, even after further audits, there is one incident for each of these and no other.
    pub async fn finish_with_one_incident_each(self, kinds: &[IncidentKind]) {
        self.settles().await;
        self.is_audited().await;
        let incidents = self.incidents().await;
        assert_eq!(Vec::from_iter(incidents.iter().map(|it| it.kind)), kinds, "{incidents:#?}");
        self.finish_with_incidents(kinds).await;
    }

    /// `bob`, who may act.
    pub async fn second_operator(&self) -> Api {
        Api::new(&self.operator.url, &self.ledger.create_operator("bob").await.unwrap())
    }

    /// Proposes as `alice`, and checks that she cannot approve it herself.
    pub async fn propose(&self, path: &str, change: Value) -> Proposal {
        let proposal = self.operator.post(path, change).await.expect(200).read();
        self.operator.approve(&proposal).await.expect(403);
        proposal
    }

    pub async fn attest_fence(&self, intent: &Submitted) -> Proposal {
        let fence = json!({"fence": true, "evidence": "The venue's desk confirmed it in ticket 4711."});
        self.propose(&format!("{}/attestations", intent.operator_path()), fence).await
    }

    pub async fn resume_venue(&self) {
        self.operator.post("/v1/venues/sandbox/resume", json!({"reason": "Understood."})).await.expect(200);
    }
}

impl Api {
    pub async fn approve(&self, proposal: &Proposal) -> Reply {
        self.post(&format!("/v1/proposals/{}/approve", proposal.id), json!({"reason": "Checked."})).await
    }
}

impl Submitted {
    pub fn operator_path(&self) -> String {
        format!("/v1/tenants/{}/intents/{}", self.tenant.name, self.reference)
    }
}
