//! A client for the reference venue's control endpoint, for tests that inject faults.

use domain::{Decimal, Record, Ref};
use protocol::faults::{
    Arrival, Arrivals, BustTrade, CloseOrder, Counts, Faults, FillOrder, LastPrice, Orders, OwnOrder,
    Released, ShiftPosition, TrimOrder,
};
use reqwest::{Method, RequestBuilder, Response};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use std::time::Duration;

const TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Debug, thiserror::Error)]
pub enum ControlError {
    #[error("the call to the venue's control endpoint failed")]
    Link(#[from] reqwest::Error),
    #[error("the venue's control endpoint answered {status}: {body}")]
    Refused { status: u16, body: String },
}

type Result<T> = std::result::Result<T, ControlError>;

#[derive(Clone)]
pub struct VenueControl {
    http: reqwest::Client,
    url: String,
    token: Option<String>,
}

impl VenueControl {
    /// `token` is the one that the ledger uses: orders, positions and the feed belong to it.
    pub fn new(url: &str, token: Option<&str>) -> Self {
        let http = reqwest::Client::builder().no_proxy().timeout(TIMEOUT).build();
        Self {
            http: http.expect("the TLS library starts"),
            url: format!("{}/control", url.trim_end_matches('/')),
            token: token.map(Into::into),
        }
    }

    /// The faults in force, with what is left of each count.
    pub async fn faults(&self) -> Result<Faults> {
        read(self.request(Method::GET, "faults")).await
    }

    /// Changes some faults and leaves the rest: `venue.inject(|faults| faults.drop_answers = 1)`.
    pub async fn inject(&self, change: impl FnOnce(&mut Faults)) -> Result<Faults> {
        let mut faults = self.faults().await?;
        let before = json!(faults);
        change(&mut faults);
        // Only what changed is sent, or a count that ran down meanwhile would be wound up again.
        let after = json!(faults);
        let changed = after.as_object().into_iter().flatten().filter(|(name, value)| before[name] != **value);
        let patch: Map<_, _> = changed.map(|(name, value)| (name.clone(), value.clone())).collect();
        read(self.request(Method::PATCH, "faults").json(&patch)).await
    }

    /// Ends every fault. Held commands stay held.
    pub async fn heal(&self) -> Result<()> {
        send(self.request(Method::DELETE, "faults")).await.map(drop)
    }

    /// Applies the held commands, in the order of their arrival.
    pub async fn release(&self) -> Result<Released> {
        read(self.request(Method::POST, "release")).await
    }

    /// Throws the held commands away.
    pub async fn discard(&self) -> Result<Released> {
        read(self.request(Method::POST, "discard")).await
    }

    pub async fn arrivals(&self) -> Result<Vec<Arrival>> {
        Ok(read::<Arrivals>(self.request(Method::GET, "arrivals")).await?.arrivals)
    }

    /// All zero if nothing about the ref has arrived.
    pub async fn arrivals_of(&self, reference: Ref) -> Result<Counts> {
        let request = self.request(Method::GET, "arrivals").query(&[("ref", reference)]);
        let Arrivals { arrivals } = read(request).await?;
        Ok(arrivals.first().map(|arrival| arrival.counts).unwrap_or_default())
    }

    /// The latest record of every order.
    pub async fn orders(&self) -> Result<Vec<Record>> {
        Ok(read::<Orders>(self.request(Method::GET, "orders")).await?.orders)
    }

    /// Trades an open order against the house, by default at its own price.
    pub async fn fill(
        &self,
        tenant: &str,
        reference: Ref,
        quantity: Decimal,
        price: Option<Decimal>,
    ) -> Result<Record> {
        let fill = FillOrder { tenant: tenant.into(), reference, quantity: Some(quantity), price };
        read(self.request(Method::POST, "fill").json(&fill)).await
    }

    /// Undoes one of an order's trades, by default its last.
    pub async fn bust(&self, tenant: &str, reference: Ref, fill_id: Option<&str>) -> Result<Record> {
        let bust = BustTrade { tenant: tenant.into(), reference, fill_id: fill_id.map(Into::into) };
        read(self.request(Method::POST, "bust").json(&bust)).await
    }

    /// Cancels an open order unasked, or rejects it after all.
    pub async fn close(&self, close: &CloseOrder) -> Result<Record> {
        read(self.request(Method::POST, "close").json(close)).await
    }

    /// Lowers an open order's quantity unasked.
    pub async fn trim(&self, trim: &TrimOrder) -> Result<Record> {
        read(self.request(Method::POST, "trim").json(trim)).await
    }

    /// Gives each order whose latest version is misreported a new one.
    pub async fn correct(&self) -> Result<()> {
        send(self.request(Method::POST, "correct")).await.map(drop)
    }

    /// Someone else trades at this price, which triggers the stops that it reaches.
    pub async fn trade_at(&self, instrument: &str, price: Decimal) -> Result<()> {
        send(self.request(Method::POST, "price").json(&LastPrice { instrument: instrument.into(), price }))
            .await
            .map(drop)
    }

    /// Expires the `day` orders now.
    pub async fn end_day(&self) -> Result<()> {
        send(self.request(Method::POST, "end-day")).await.map(drop)
    }

    pub async fn place_own(&self, order: &OwnOrder) -> Result<Record> {
        read(self.request(Method::POST, "orders").json(order)).await
    }

    /// Appends any JSON to the feed, as if it were a record.
    pub async fn append_to_feed(&self, json: &Value) -> Result<()> {
        send(self.request(Method::POST, "feed").json(json)).await.map(drop)
    }

    /// Forgets the feed so far: a reader that is behind gets 410.
    pub async fn trim_feed(&self) -> Result<()> {
        send(self.request(Method::DELETE, "feed")).await.map(drop)
    }

    pub async fn shift_position(&self, shift: &ShiftPosition) -> Result<()> {
        send(self.request(Method::POST, "shift").json(shift)).await.map(drop)
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.http.request(method, format!("{}/{path}", self.url));
        match &self.token {
            Some(token) => request.bearer_auth(token),
            None => request,
        }
    }
}

async fn send(request: RequestBuilder) -> Result<Response> {
    let response = request.send().await?;
    if response.status().is_success() {
        return Ok(response);
    }
    Err(ControlError::Refused { status: response.status().as_u16(), body: response.text().await? })
}

async fn read<T: DeserializeOwned>(request: RequestBuilder) -> Result<T> {
    Ok(send(request).await?.json().await?)
}
