//! Makes the catalog match a tenant file, in one transaction.

use super::checks::{inheriting_markets, shared_symbol, stopped_markets, unsafe_setting, voided_results};
use super::read::read_setup;
use super::write::{forget_open_orders, inherit_gate_results, write_markets, write_tenant, write_venue};
use super::{Obstacle, id_scope};
use crate::operator::NewAction;
use crate::{Error, Store};
use domain::TenantId;
use protocol::operator::{MAX_NOTE_CHARS, Verb};
use setup::difference::{self, Subject};
use setup::{MarketKey, Setup};
use sqlx::{PgConnection, query_file, query_scalar};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

const MARKETS_AT_ONCE: usize = 5_000;

#[derive(Clone, Copy, Default)]
pub struct ApplyOptions {
    /// Make the same checks, and write nothing.
    pub dry_run: bool,
    /// Go ahead even if markets lose their gate results.
    pub void_gate_results: bool,
    /// For another change of the setup to end.
    pub longest_wait: Option<Duration>,
}

pub struct Applied {
    /// It has every tenant that the file names.
    pub after: Setup,
    pub differences: BTreeMap<Subject, String>,
    /// The markets that get their venue's Go.
    pub opened: Vec<MarketKey>,
    /// The markets that lose their gate results.
    pub voided: Vec<MarketKey>,
    /// The markets that took orders before, and no longer do.
    pub stopped: Vec<MarketKey>,
}

/// Nothing was changed, unless it is a failure of the store.
#[derive(Debug, thiserror::Error)]
pub enum ApplyError {
    #[error("{}'s market {} {obstacle}", .market.0, .market.1)]
    Market { market: MarketKey, obstacle: Obstacle },
    #[error("the change would void the gate results of {} markets", .0.len())]
    WouldVoid(Vec<MarketKey>),
    #[error("the `id_scope` of {tenant} cannot change, because {because}")]
    IdScope { tenant: String, because: &'static str },
    #[error("another change of the setup, or a slow transaction, is in the way; try again")]
    Busy,
    #[error(transparent)]
    Store(Error),
}

impl From<Error> for ApplyError {
    fn from(error: Error) -> Self {
        if error.is_lock_timeout() { Self::Busy } else { Self::Store(error) }
    }
}

impl From<sqlx::Error> for ApplyError {
    fn from(error: sqlx::Error) -> Self {
        Error::from(error).into()
    }
}

impl Store {
    /// Writes only what differs. `by` is the name for the record of actions.
    pub async fn apply(&self, by: &str, file: Setup, options: ApplyOptions) -> Result<Applied, ApplyError> {
        let mut tx = self.begin_setup_change(options.longest_wait).await?;
        // Only a change to a venue can concern a tenant that the file does not name.
        let concerned = file.venues.is_empty().then(|| Vec::from_iter(file.tenants.keys().cloned()));
        let before = read_setup(&mut tx, concerned.as_deref()).await?;
        let after = before.clone().overlaid_with(file.clone());

        for (key, market) in changed(&before.markets, &after.markets) {
            let obstacle = match before.markets.get(key) {
                _ if !after.venues.contains_key(&market.venue) => {
                    Some(Obstacle::UnknownVenue(market.venue.clone()))
                }
                _ if market.enabled && after.venues[&market.venue].retired => {
                    Some(Obstacle::RetiredVenue(market.venue.clone()))
                }
                Some(old) if old.venue != market.venue => {
                    obstacle_to(&mut tx, key, format!("leave the venue `{}`", old.venue)).await?
                }
                Some(old) if old.contract != market.contract => {
                    obstacle_to(
                        &mut tx,
                        key,
                        "change its `base`, `quote`, `multiplier` or `settlement`".into(),
                    )
                    .await?
                }
                // A position survives a change of ticker, but the records of an open order would no longer match it.
                Some(old) if old.symbol != market.symbol => {
                    let obstacle = obstacle_to(&mut tx, key, "change its `symbol`".into()).await?;
                    obstacle.filter(|it| matches!(it, Obstacle::ActiveIntents(_)))
                }
                _ => None,
            };
            if let Some(obstacle) = obstacle {
                return Err(ApplyError::Market { market: key.clone(), obstacle });
            }
        }
        if let Some((market, obstacle)) =
            shared_symbol(&file, &after).or_else(|| unsafe_setting(&before, &file, &after))
        {
            return Err(ApplyError::Market { market, obstacle });
        }
        id_scope::check(&mut tx, &before, &after).await?;
        let GateEffects { opened, voided, stopped } =
            gate_effects(&mut tx, &before, &after, concerned.as_deref()).await?;
        if !voided.is_empty() && !options.void_gate_results && !options.dry_run {
            return Err(ApplyError::WouldVoid(voided));
        }

        let differences = difference::between(&before, &after);
        if !options.dry_run {
            let markets = Vec::from_iter(changed(&before.markets, &after.markets));
            let writes: Vec<_> = (changed(&before.venues, &after.venues).map(write_venue))
                .chain(changed(&before.tenants, &after.tenants).map(write_tenant))
                .chain(markets.chunks(MARKETS_AT_ONCE).map(write_markets))
                .chain(opened.chunks(MARKETS_AT_ONCE).map(inherit_gate_results))
                .chain([forget_open_orders(&before, &after)])
                .collect();
            for write in writes {
                write.execute(&mut *tx).await?;
            }
            record(&mut tx, by, &differences, &opened).await?;
            id_scope::check_at_commit(&mut tx, &before, &after).await?;
        }
        crate::commit(tx).await?;
        Ok(Applied { after, differences, opened, voided, stopped })
    }
}

/// See [`Applied`].
struct GateEffects {
    opened: Vec<MarketKey>,
    voided: Vec<MarketKey>,
    stopped: Vec<MarketKey>,
}

async fn gate_effects(
    db: &mut PgConnection,
    before: &Setup,
    after: &Setup,
    tenants: Option<&[String]>,
) -> sqlx::Result<GateEffects> {
    let (mut gated, mut cleared, mut blamed) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    for row in query_file!("sql/gated_markets.sql", tenants).fetch_all(&mut *db).await? {
        let key = (row.tenant, row.instrument);
        cleared.extend(row.is_cleared.then(|| key.clone()));
        blamed.extend(row.blames_venue.then(|| key.clone()));
        gated.insert(key);
    }
    let venues_with_go =
        query_scalar!(r#"SELECT venue AS "venue!" FROM venue_with_go"#).fetch_all(db).await?;
    let mut voided = voided_results(before, after, &gated);
    let mut opened = inheriting_markets(before, after, &venues_with_go);
    // A market that keeps a result needs no other, unless only its tenant's controls failed.
    opened
        .retain(|key| voided.binary_search(key).is_ok() || !(cleared.contains(key) || blamed.contains(key)));
    voided.retain(|key| !opened.contains(key));
    cleared.extend(opened.iter().cloned());
    let mut stopped = stopped_markets(before, after, &cleared, &voided);
    stopped.retain(|key| !opened.contains(key));
    Ok(GateEffects { opened: opened.into_iter().collect(), voided, stopped })
}

async fn record(
    db: &mut PgConnection,
    by: &str,
    differences: &BTreeMap<Subject, String>,
    opened: &[MarketKey],
) -> crate::Result<()> {
    for (subject, lines) in differences {
        let mut note = String::from_iter(lines.trim_end().chars().take(MAX_NOTE_CHARS));
        if note.len() < lines.trim_end().len() {
            note += "…";
        }
        let action = match subject {
            Subject::Venue(name) => NewAction::new(by, Verb::ChangeVenue, format!("venue {name}")),
            Subject::Tenant(name) => {
                let id =
                    query_scalar!("SELECT id FROM tenant WHERE name = $1", name).fetch_one(&mut *db).await?;
                let subject = match opened.iter().filter(|(tenant, _)| tenant == name).count() {
                    0 => format!("tenant {name}"),
                    count => format!("tenant {name}, of whose markets {count} got their venue's Go"),
                };
                NewAction::new(by, Verb::ChangeTenant, subject).of(TenantId(id))
            }
        };
        action.because(&note).write(db).await?;
    }
    Ok(())
}

fn changed<'a, K: Ord, V: PartialEq>(
    before: &'a BTreeMap<K, V>,
    after: &'a BTreeMap<K, V>,
) -> impl Iterator<Item = (&'a K, &'a V)> {
    after.iter().filter(|(key, value)| before.get(key) != Some(value))
}

/// `change` is one that only a market with no orders and no positions may have.
async fn obstacle_to(
    db: &mut PgConnection,
    (tenant, instrument): &(String, String),
    change: String,
) -> sqlx::Result<Option<Obstacle>> {
    let row = query_file!("sql/market_in_use.sql", tenant, instrument).fetch_one(db).await?;
    Ok(match (row.has_active_intents, row.has_positions) {
        (true, _) => Some(Obstacle::ActiveIntents(change)),
        (_, true) => Some(Obstacle::Positions(change)),
        (false, false) => None,
    })
}
