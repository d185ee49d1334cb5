use sqlx::postgres::PgDatabaseError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// After any error from a write, the commit may or may not have happened.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("--database-url: {0}")]
    BadUrl(String),
    #[error("PostgreSQL runs with fsync off, so it could forget a receipt or a send permit; turn fsync on")]
    FsyncOff,
    #[error(
        "the database's encoding is {0}, which cannot hold every text that a venue may send; create it as UTF8"
    )]
    WrongEncoding(String),
    #[error(
        "PostgreSQL warned during a commit, which may therefore have no copy on the standby; see its log"
    )]
    CommitUnconfirmed,
    #[error("the database lacks this release's schema; run `intent-ledger migrate`")]
    NotMigrated,
    #[error("the database is read-only")]
    ReadOnly,
    #[error("another connection or an operator has taken over the FIX session")]
    NotOwner,
    #[error("a balance could not cover the holds that it was assumed to")]
    FundsFellShort,
    #[error("PostgreSQL did not answer in time")]
    TimedOut,
    /// It keeps no detail from the server, since that can quote a row (invariant 11).
    #[error("PostgreSQL: {message} ({code})")]
    Refused { code: String, message: String },
    #[error("the database holds an unreadable {0}")]
    Corrupt(&'static str),
    #[error("the migration failed: {0}")]
    Migration(String),
    #[error("PostgreSQL: {0}")]
    Connection(String),
}

impl Error {
    /// Another transaction got in the way, or an assumption was wrong. This one certainly did not commit.
    pub(crate) fn is_race(&self) -> bool {
        const DEADLOCK: &str = "40P01";
        const UNIQUE_VIOLATION: &str = "23505";
        matches!(self, Self::Refused { code, .. } if code == DEADLOCK || code == UNIQUE_VIOLATION)
            || matches!(self, Self::FundsFellShort)
            || self.is_lock_timeout()
    }

    pub(crate) fn is_lock_timeout(&self) -> bool {
        const LOCK_NOT_AVAILABLE: &str = "55P03";
        matches!(self, Self::Refused { code, .. } if code == LOCK_NOT_AVAILABLE)
    }

    /// As when the disk is full.
    pub(crate) fn is_out_of_resources(&self) -> bool {
        const INSUFFICIENT_RESOURCES: &str = "53";
        matches!(self, Self::Refused { code, .. } if code.starts_with(INSUFFICIENT_RESOURCES))
    }

    /// Waiting will not help.
    pub fn is_fatal(&self) -> bool {
        matches!(self, Self::BadUrl(_) | Self::FsyncOff | Self::WrongEncoding(_))
    }

    /// PostgreSQL refuses a value, so the same statement would fail again.
    pub fn is_caused_by_data(&self) -> bool {
        const DATA_EXCEPTION: &str = "22";
        const CONSTRAINT_VIOLATION: &str = "23";
        const LIMIT_EXCEEDED: &str = "54";
        const RAISED_BY_TRIGGER: &str = "P0";
        let classes = [DATA_EXCEPTION, CONSTRAINT_VIOLATION, LIMIT_EXCEEDED, RAISED_BY_TRIGGER];
        matches!(self, Self::Refused { code, .. } if classes.iter().any(|class| code.starts_with(class)))
    }
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        match error.as_database_error().and_then(|error| error.try_downcast_ref::<PgDatabaseError>()) {
            // The message of a data exception quotes the value.
            Some(error) if error.code().starts_with("22") => {
                Self::Refused { code: error.code().into(), message: "invalid data".into() }
            }
            Some(error) => Self::Refused { code: error.code().into(), message: error.message().into() },
            None => Self::Connection(error.to_string()),
        }
    }
}
