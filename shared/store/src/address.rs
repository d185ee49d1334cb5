//! The database URL. No complaint quotes it, since a mistyped one can have its password anywhere.

use crate::{Error, Result};
use sqlx::ConnectOptions;
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use url::Url;

const FILES: [&str; 3] = ["sslrootcert", "sslcert", "sslkey"];
const OTHER_PARAMETERS: [&str; 9] =
    ["sslmode", "host", "hostaddr", "port", "dbname", "user", "password", "options", "application_name"];

pub fn parse(text: &str) -> Result<PgConnectOptions> {
    let wrong = |complaint: &str| Error::BadUrl(complaint.into());
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "postgres" | "postgresql"));
    let url = url.ok_or_else(|| {
        wrong("it must be postgres://USER:PASSWORD@HOST:PORT/DATABASE, with the password percent-encoded")
    })?;
    let known = [&OTHER_PARAMETERS[..], &FILES].concat();
    // The driver would log another with its value and go on, unverified after a misspelt `sslmode`.
    if url.query_pairs().any(|(name, _)| !known.contains(&&*name)) {
        return Err(wrong(&format!("it takes no parameters but {}", known.join(", "))));
    }
    if let Some((name, mode)) = setting(&url, "sslmode")
        && mode.parse::<PgSslMode>().is_err()
    {
        return Err(wrong(&format!("{name} must be disable, prefer, require or verify-full")));
    }
    for (name, path) in FILES.into_iter().filter_map(|file| setting(&url, file)) {
        std::fs::File::open(path).map_err(|error| wrong(&format!("cannot read {name}: {error}")))?;
    }
    let options = PgConnectOptions::from_url(&url).map_err(|_| wrong("a part of it is malformed"))?;
    // The driver trusts the system's CAs besides `sslrootcert`, and in this mode checks no name.
    if matches!(options.get_ssl_mode(), PgSslMode::VerifyCa) {
        return Err(wrong(
            "sslmode verify-ca would accept any public certificate for any name; use verify-full",
        ));
    }
    let verifies = matches!(options.get_ssl_mode(), PgSslMode::VerifyFull);
    if !verifies && let Some((name, _)) = setting(&url, "sslrootcert") {
        return Err(wrong(&format!("{name} verifies nothing unless sslmode is verify-full")));
    }
    Ok(options)
}

/// What to call a parameter, and its value. If the URL lacks it, the driver reads a variable such as PGSSLMODE.
fn setting(url: &Url, parameter: &str) -> Option<(String, String)> {
    if let Some((_, value)) = url.query_pairs().filter(|(name, _)| name == parameter).last() {
        return Some((format!("its {parameter}"), value.into()));
    }
    let variable = format!("PG{}", parameter.to_uppercase());
    let value = std::env::var(&variable).ok().filter(|value| !value.is_empty())?;
    Some((variable, value))
}

/// Tells a connection that the URL rules out from one that may work later.
pub fn blame(error: sqlx::Error) -> Error {
    const SIGN_IN_REFUSED: &str = "28";
    const NO_SUCH_DATABASE: &str = "3D000";
    let complaint = match &error {
        sqlx::Error::Tls(cause) => tls_complaint(&cause.to_string()),
        _ => error.as_database_error().and_then(|refusal| {
            let code = refusal.code()?;
            (code.starts_with(SIGN_IN_REFUSED) || code == NO_SUCH_DATABASE)
                .then(|| format!("PostgreSQL refuses it: {}", refusal.message()))
        }),
    };
    complaint.map_or_else(|| error.into(), Error::BadUrl)
}

/// A handshake also fails when the server goes away in the middle of it, and only the text tells.
fn tls_complaint(cause: &str) -> Option<String> {
    let advice = if cause.contains("certificate verify failed") {
        "PostgreSQL's certificate must name the host, and come from the first authority in sslrootcert \
         or from one that the system trusts"
    } else if cause.contains("does not support TLS") {
        "its sslmode needs TLS"
    } else if ["PEM", "PKCS#8", "DECODER", "key values mismatch"].iter().any(|sign| cause.contains(sign)) {
        "its sslrootcert and sslcert must be PEM, and sslkey their key in PKCS #8"
    } else {
        return None;
    };
    Some(format!("{advice}: {cause}"))
}
