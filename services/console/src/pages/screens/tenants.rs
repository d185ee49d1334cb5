//! Tenants, with their settings and their API keys.

use crate::failure::Failure;
use crate::pages::act::Act;
use crate::pages::form::Form;
use crate::pages::parts::{badge, heading, or_dash, pager, table, time};
use crate::pages::perform::fingerprint;
use crate::pages::visit::{Rendered, Shown, Visit};
use crate::pages::words::grouped;
use domain::Tenant;
use maud::{Markup, html};
use protocol::operator::{Key, MAX_BODY_BYTES, Role};
use serde_json::json;

pub fn list(visit: &Visit) -> Rendered {
    let row = |tenant: &Tenant| {
        html! {
            td { a href={ "/tenants/" (tenant.name) } { strong { (tenant.name) } } }
            td { @if tenant.sandbox { "Sandbox" } @else { "Real money" } }
            td { "The " (tenant.id_scope) }
            td.number { a href={ "/markets?tenant=" (tenant.name) } { (grouped(tenant.markets.keys().count())) } }
        }
    };
    let rows = visit.service.tenants().map(row).collect();
    let venue = visit.service.db_state.catalog.active_venues().next().map(|venue| &venue.name);
    let example = json!({
        "sandbox": true,
        "id_scope": "account",
        "markets": {"BTC-USD": {"venue": venue, "tick": "0.01", "lot": "0.0001", "fee_allowance": "0"}},
    });
    let create = Form::new(visit, Act::PutTenant, &[("is_new", "true".into())]);
    let content = html! {
        (heading("Tenants", "Each has its own markets, accounts and API keys.", html! {}))
        section.card { (table(&["Tenant", "Trades", "Ids belong to", ">Markets"], rows, "There are no tenants.")) }
        @if visit.service.tenant_administrator().is_ok() {
            section.card {
                header { h2 { "Add a tenant" } }
                div.padded {
                    (create.render("tall", "Add", html! {
                        (create.line("tenant", "Name", true))
                        (create.document("settings", "Its table of the tenant file, as JSON", &format!("{example:#}")))
                    }))
                }
            }
        }
    };
    Ok(Shown::Page("Tenants".into(), content))
}

pub async fn one(visit: &Visit) -> Rendered {
    let name = visit.segments.text("tenant");
    let settings = format!("{:#}", visit.service.tenant_settings(name).await?);
    let save = Form::new(visit, Act::PutTenant, &[("tenant", name.into())]).showing(fingerprint(&settings));
    // A form encodes most of JSON's characters as three.
    let fits_a_form = settings.len() < MAX_BODY_BYTES / 3;
    let about = "A later `tenant apply` of a file that names this tenant replaces these settings.";
    let content = html! {
        (heading(name, about, html! {}))
        @if visit.service.in_role(Role::Admin).is_ok() { (keys(visit, name).await?) }
        section.card {
            header { h2 { "Settings" } }
            div.padded {
                @if !fits_a_form {
                    p.hint { "They are too long for this page. " code { "intent-ledger tenant show " (name) } " prints them." }
                } @else if visit.service.tenant_administrator().is_ok() {
                    (save.render("tall", "Save", save.document("settings", "A market that is left out is disabled", &settings)))
                } @else {
                    pre { (settings) }
                }
            }
        }
    };
    Ok(Shown::Page(format!("Tenant {name}"), content))
}

async fn keys(visit: &Visit, tenant: &str) -> Result<Markup, Failure> {
    let page = visit.service.keys(tenant, &visit.filter()?).await?;
    let row = |key: &Key| {
        let revoke =
            Form::new(visit, Act::RevokeKey, &[("tenant", tenant.into()), ("id", key.id.to_string())]);
        html! {
            td.number { (key.id) }
            td.words { (key.label) }
            td { @if key.read_only { "Read" } @else { "Trade" } }
            td.words {
                @match key.account_key {
                    Some(account) => a href={ "/tenants/" (tenant) "/accounts/" (account) } { (key.account.as_deref().unwrap_or("(erased)")) },
                    None => "Every account",
                }
            }
            td { (time(key.created_at)) }
            td { (or_dash(key.expires_at.map(time))) }
            td {
                @if key.revoked_at.is_some() { (badge("plain", "revoked")) }
                @else if key.expires_at.is_some_and(|at| at <= visit.status.at) { (badge("plain", "expired")) }
                @else { (revoke.render("row grave", "Revoke", html! {})) }
            }
        }
    };
    let heads = [">Id", "Label", "Access", "Account", "Made", "Expires", "State"];
    let create = Form::new(visit, Act::CreateKey, &[("tenant", tenant.into())]);
    let access = [("read".into(), "Read".into()), ("trade".into(), "Trade".into())];
    Ok(html! {
        section.card {
            header { h2 { "API keys" } }
            (table(&heads, page.keys.iter().map(row).collect(), "It has no keys."))
            div.padded {
                (create.render("row", "Make a key", html! {
                    (create.line("label", "What it is for", true))
                    (create.select("access", "Access", "read", &access))
                    (create.line("account", "Only this account", false))
                    (create.line("expires_at", "Expires, as 2027-12-31", false))
                }))
            }
        }
        (pager(visit, &page.next_cursor))
    })
}
