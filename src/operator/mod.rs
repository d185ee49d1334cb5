//! `operator`: the people who run the ledger. It works on the database, since the first of them has no token.

pub mod remote;

use crate::database::Database;
use crate::expiry::Expiry;
use crate::order::print::{Printer, table};
use anyhow::Result;
use protocol::operator::{Operator, Role};
use remote::{any_case, time};
use store::operator::Member;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    database: Database,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add an operator and print their token. It cannot be shown again
    Create {
        #[command(flatten)]
        person: Person,
        #[command(flatten)]
        expiry: Expiry,
    },
    /// Replace an operator's role and tenants
    Change(Person),
    /// Print one more token for an operator, to rotate an old one out
    Token {
        #[arg(value_parser = any_case::<String>)]
        name: String,
        #[command(flatten)]
        expiry: Expiry,
    },
    /// End an operator's tokens, and the sessions opened with them
    Revoke {
        #[arg(value_parser = any_case::<String>)]
        name: String,
        /// Only this one, as `operator list` shows it
        #[arg(long, value_name = "ID")]
        token: Option<i32>,
    },
    /// Show the operators, and the ids of their tokens
    List,
}

#[derive(clap::Args)]
struct Person {
    /// One name for each person: an approval needs two
    #[arg(value_parser = any_case::<String>)]
    name: String,
    /// read; fund, for fundings and transfers; prices, for reference prices; act, for all of these and the work on call; or admin, also for tenants and keys
    #[arg(long, default_value = "act", value_parser = any_case::<Role>)]
    role: Role,
    /// Limit them to this tenant; repeat it for more [default: every tenant, and the venues]
    #[arg(long = "tenant", value_name = "TENANT", value_delimiter = ',', value_parser = any_case::<String>)]
    tenants: Vec<String>,
}

impl From<Person> for Operator {
    fn from(Person { name, role, tenants }: Person) -> Self {
        Self { name, role, tenants: Some(tenants).filter(|tenants| !tenants.is_empty()) }
    }
}

pub async fn run(Args { action, database }: Args) -> Result<()> {
    let store = database.connect().await?;
    let out = Printer { json: false };
    match action {
        Action::Create { person, expiry } => {
            show_token(store.create_operator(&person.into(), None, expiry.time()).await?)
        }
        Action::Token { name, expiry } => show_token(store.issue_token(&name, expiry.time()).await?),
        Action::Change(person) => {
            let operator = person.into();
            store.change_operator(&operator).await?;
            out.lines([format!(
                "{} now has the role {} on {}.",
                operator.name,
                operator.role,
                tenants(&operator)
            )])
        }
        Action::Revoke { name, token } => {
            out.lines([format!("Tokens of {name} revoked: {}.", store.revoke_tokens(&name, token).await?)])
        }
        Action::List => {
            let row = |Member { operator, tokens }| {
                let tokens = tokens.iter().map(|token| {
                    let until = token.expires_at.map(|at| format!(", until {}", time(at)));
                    format!("{} ({}{})", token.id, time(token.created_at), until.unwrap_or_default())
                });
                let tokens = tokens.collect::<Vec<_>>().join(", ");
                [operator.name.clone(), operator.role.to_string(), tenants(&operator), tokens]
            };
            out.lines(table(
                ["NAME", "ROLE", "TENANTS", "TOKENS"],
                store.operators().await?.into_iter().map(row),
            ))
        }
    }
}

fn tenants(operator: &Operator) -> String {
    operator.tenants.as_ref().map_or("every tenant".into(), |tenants| tenants.join(", "))
}

fn show_token(token: String) -> Result<()> {
    eprintln!("This token cannot be shown again.");
    Printer { json: false }.lines([token])
}
