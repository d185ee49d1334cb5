use axum::http::HeaderMap;
use domain::IntentId;
use protocol::client::MAX_WAIT_SECONDS;
use protocol::problem::Problem;
use std::time::Duration;

pub fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// `Prefer: wait=SECONDS`. As RFC 7240 has it, a preference that cannot be read is ignored.
pub fn wait(headers: &HeaderMap) -> Option<Duration> {
    let mut preferences = headers
        .get_all("prefer")
        .iter()
        .filter_map(|line| line.to_str().ok())
        .flat_map(|line| line.split([',', ';']));
    let (_, seconds) = preferences
        .find_map(|it| it.split_once('=').filter(|(name, _)| name.trim().eq_ignore_ascii_case("wait")))?;
    let seconds = seconds.trim().trim_matches('"').parse::<f64>().ok().filter(|seconds| *seconds > 0.0)?;
    Some(Duration::from_secs_f64(seconds.min(MAX_WAIT_SECONDS as f64)))
}

/// Whether `Accept` prefers CSV to JSON. Of two with the same weight, the first counts.
pub fn wants_csv(headers: &HeaderMap) -> bool {
    let lines = headers.get_all("accept").iter().filter_map(|line| line.to_str().ok());
    let offers = lines.flat_map(|line| line.split(',')).filter_map(|range| {
        let mut parts = range.split(';').map(str::trim);
        let is_csv = match parts.next()?.to_ascii_lowercase().as_str() {
            "text/csv" => true,
            "application/json" => false,
            _ => return None,
        };
        Some((parts.find_map(|part| part.strip_prefix("q=")?.parse().ok()).unwrap_or(1.0_f32), is_csv))
    });
    let best = offers.reduce(|best, offer| if offer.0 > best.0 { offer } else { best });
    best.is_some_and(|(weight, is_csv)| is_csv && weight > 0.0)
}

/// The id in the body, in `Idempotency-Key`, or in both alike.
pub fn intent_id(headers: &HeaderMap, in_body: Option<IntentId>) -> Result<IntentId, Problem> {
    const HEADER: &str = "Idempotency-Key";
    let mut id = in_body;
    for value in headers.get_all("idempotency-key") {
        let text = String::from_utf8_lossy(value.as_bytes());
        let unquoted: String = if text.starts_with('"') {
            serde_json::from_str(&text)
                .map_err(|_| Problem::invalid(HEADER, "begins with a quote, so must be a quoted string"))?
        } else {
            text.into()
        };
        let key = unquoted.parse().map_err(|error| Problem::invalid(HEADER, error))?;
        if id.get_or_insert_with(|| IntentId::clone(&key)) != &key {
            return Err(Problem::invalid("intent_id", "differs from the Idempotency-Key header"));
        }
    }
    id.ok_or_else(|| {
        Problem::invalid("intent_id", "is required, in the body or as the Idempotency-Key header")
    })
}
