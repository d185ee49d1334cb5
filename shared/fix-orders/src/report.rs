//! Reads what a venue says about an order. A field that moves money must be readable. No error quotes a value.

use crate::tag;
use chrono::Datelike;
use domain::{Decimal, Reason, Side, Timestamp, is_name};
use fix::Message;

/// The most digits on each side of the point, which leaves a record room for sums of products.
const AMOUNT_DIGITS: u32 = 24;
const TEXT_CHARACTERS: usize = 500;

/// An ExecutionReport, an OrderCancelReject, a Reject or a BusinessMessageReject.
#[derive(Default)]
pub struct Report {
    pub(crate) event: Event,
    /// The whole message, for operators.
    pub(crate) logged: String,
    pub cl_ord_id: Option<String>,
    pub orig_cl_ord_id: Option<String>,
    pub order_id: Option<String>,
    pub ref_seq_num: Option<u64>,
    pub(crate) exec_id: Option<String>,
    pub(crate) exec_ref_id: Option<String>,
    pub(crate) status: Status,
    pub(crate) account: Option<String>,
    pub(crate) symbol: Option<String>,
    pub(crate) side: Option<Side>,
    pub(crate) quantity: Option<Decimal>,
    pub(crate) price: Option<Decimal>,
    pub(crate) cum_qty: Option<Decimal>,
    pub(crate) leaves_qty: Option<Decimal>,
    pub(crate) avg_px: Option<Decimal>,
    /// LastQty and LastPx, if the first is positive.
    pub(crate) last: Option<(Decimal, Decimal)>,
    pub(crate) fees: Vec<Fee>,
    pub(crate) at: Option<Timestamp>,
    pub(crate) status_req_id: Option<String>,
    pub(crate) text: String,
    /// It has PossDupFlag or PossResend.
    pub(crate) may_be_repeat: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Event {
    /// The request is pending, or the order is stopped, suspended or calculated.
    #[default]
    Nothing,
    New,
    Trade,
    Canceled,
    Replaced,
    Restated,
    Bust,
    Correction,
    Status,
    Rejected {
        /// The venue does not know the order, has seen its ClOrdID before, or refuses a status request.
        is_inconclusive: bool,
    },
    CancelRejected {
        reason: Option<u32>,
        of_amend: bool,
    },
    /// A Reject or, if `is_business`, a BusinessMessageReject.
    MessageRejected {
        is_business: bool,
        reason: Option<u32>,
        msg_type: Option<String>,
    },
    Unreadable(String),
}

/// OrdStatus. The values that are pending hide how far the order has filled, so CumQty tells the open ones apart.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Status {
    #[default]
    Open,
    PendingNew,
    PendingReplace,
    Filled,
    Canceled,
    Expired,
    DoneForDay,
    Rejected,
}

pub(crate) struct Fee {
    pub amount: Decimal,
    pub basis: FeeBasis,
    /// `None` for the market's quote asset.
    pub asset: Option<String>,
}

#[derive(Clone, Copy)]
pub(crate) enum FeeBasis {
    Absolute,
    PerUnit,
    /// A share of the trade's value: 0.001 is 0.1%.
    Rate,
}

impl Report {
    /// `None` for any other kind of message.
    pub fn read(message: &Message) -> Option<Self> {
        let code = |tag| message.get(tag).and_then(|code| code.parse::<u32>().ok());
        let name = |tag| message.get(tag).filter(|text| is_name(text)).map(str::to_owned);
        let text =
            message.fields().find(|(tag, _)| *tag == tag::TEXT).map(|(_, text)| text).unwrap_or_default();
        let mut report = Self {
            logged: message.to_text(),
            may_be_repeat: message.flag(tag::POSS_DUP_FLAG) || message.flag(tag::POSS_RESEND),
            cl_ord_id: name(tag::CL_ORD_ID),
            orig_cl_ord_id: name(tag::ORIG_CL_ORD_ID),
            order_id: name(tag::ORDER_ID).filter(|id| id != "NONE"),
            text: String::from_utf8_lossy(text).chars().take(TEXT_CHARACTERS).collect(),
            ..Self::default()
        };
        report.event = match message.msg_type() {
            "8" => report.read_execution(message).unwrap_or_else(Event::Unreadable),
            "9" => Event::CancelRejected {
                reason: code(tag::CXL_REJ_REASON),
                of_amend: code(tag::CXL_REJ_RESPONSE_TO) == Some(2),
            },
            "3" | "j" => {
                let is_business = message.msg_type() == "j";
                report.cl_ord_id = name(tag::BUSINESS_REJECT_REF_ID);
                report.ref_seq_num = message.get(tag::REF_SEQ_NUM).and_then(|number| number.parse().ok());
                let reason =
                    code(if is_business { tag::BUSINESS_REJECT_REASON } else { tag::SESSION_REJECT_REASON });
                Event::MessageRejected { is_business, reason, msg_type: name(tag::REF_MSG_TYPE) }
            }
            _ => return None,
        };
        Some(report)
    }

    /// For a message that the session could not accept. `text` has `|` between its fields.
    pub fn unreadable(text: String, why: String) -> Self {
        let cl_ord_id = text.split('|').find_map(|field| field.strip_prefix("11=")).filter(|id| is_name(id));
        Self {
            cl_ord_id: cl_ord_id.map(str::to_owned),
            event: Event::Unreadable(why),
            logged: text,
            ..Self::default()
        }
    }

    /// The ids under which its request may be stored. An order that has no ClOrdID goes by its OrderID.
    pub fn ids(&self) -> impl Iterator<Item = &String> {
        self.cl_ord_id
            .iter()
            .chain(&self.orig_cl_ord_id)
            .chain(self.order_id.iter().filter(|_| self.cl_ord_id.is_none()))
    }

    /// The ExecIDs that must be looked up before it is folded. A repeat of any other report changes nothing anyway.
    pub fn exec_ids(&self) -> impl Iterator<Item = &String> {
        use Event::{Bust, Canceled, Correction, Replaced, Restated, Trade};
        let is_remembered = matches!(self.event, Trade | Canceled | Replaced | Restated | Bust | Correction);
        self.exec_id.iter().chain(&self.exec_ref_id).filter(move |_| is_remembered)
    }

    pub fn has_fees(&self) -> bool {
        !self.fees.is_empty()
    }

    pub(crate) fn reason(&self, code: &str) -> Reason {
        Reason { code: code.into(), message: self.text.clone() }
    }

    fn read_execution(&mut self, message: &Message) -> Result<Event, String> {
        let name = |tag| message.get(tag).filter(|text| is_name(text)).map(str::to_owned);
        let number = |tag| message.get(tag).map(|text| amount(tag, text)).transpose();
        (self.exec_id, self.exec_ref_id) = (name(tag::EXEC_ID), name(tag::EXEC_REF_ID));
        (self.account, self.status_req_id) = (name(tag::ACCOUNT), name(tag::ORD_STATUS_REQ_ID));
        self.symbol = name(tag::SYMBOL).filter(|symbol| symbol != "[N/A]");
        self.side = match message.get(tag::SIDE) {
            Some("1" | "3") => Some(Side::Buy),
            Some("2" | "4" | "5" | "6") => Some(Side::Sell),
            _ => None,
        };
        self.status = match message.get(tag::ORD_STATUS) {
            Some("A") => Status::PendingNew,
            Some("E") => Status::PendingReplace,
            Some("2") => Status::Filled,
            Some("4") => Status::Canceled,
            Some("C") => Status::Expired,
            Some("3") => Status::DoneForDay,
            Some("8") => Status::Rejected,
            Some(_) => Status::Open,
            None => return Err("it has no OrdStatus".into()),
        };
        self.at = message.get(tag::TRANSACT_TIME).and_then(fix::parse_timestamp);
        self.at.take_if(|at| !(1..=9999).contains(&at.year()));
        self.quantity = number(tag::ORDER_QTY)?.filter(Decimal::is_positive);
        self.price = number(tag::PRICE)?.filter(Decimal::is_positive);
        (self.cum_qty, self.leaves_qty) = (number(tag::CUM_QTY)?, number(tag::LEAVES_QTY)?);
        // It matters only while trades are missing, so an odd one must not cost the report its trade.
        self.avg_px =
            message.get(tag::AVG_PX).and_then(|text| Decimal::parse_as_written(text, 2 * AMOUNT_DIGITS).ok());

        let event = self.read_event(message)?;
        if matches!(event, Event::Trade | Event::Correction) {
            let quantity = number(tag::LAST_QTY)?.unwrap_or_default();
            if quantity.is_negative() {
                return Err("its LastQty is negative".into());
            }
            if quantity.is_positive() {
                self.exec_id.as_ref().ok_or("its trade has no ExecID")?;
                self.last = Some((quantity, number(tag::LAST_PX)?.ok_or("its trade has no LastPx")?));
                self.fees = fees(message)?;
            }
        }
        if matches!(event, Event::Bust | Event::Correction) {
            self.exec_ref_id.as_ref().ok_or("it has no ExecRefID")?;
        }
        Ok(event)
    }

    fn read_event(&mut self, message: &Message) -> Result<Event, String> {
        // FIX 4.2 says in ExecTransType what later versions say in ExecType.
        Ok(
            match (
                message.get(tag::EXEC_TRANS_TYPE),
                message.get(tag::EXEC_TYPE).ok_or("it has no ExecType")?,
            ) {
                (Some("1"), _) | (_, "H") => Event::Bust,
                (Some("2"), _) | (_, "G") => Event::Correction,
                (Some("3"), _) | (_, "I") => Event::Status,
                (_, "0" | "L") => Event::New,
                (_, "F" | "1" | "2") => Event::Trade,
                (_, exec_type @ ("4" | "C" | "3")) => {
                    self.status = match exec_type {
                        "4" => Status::Canceled,
                        "C" => Status::Expired,
                        _ => Status::DoneForDay,
                    };
                    Event::Canceled
                }
                (_, "5") => Event::Replaced,
                (_, "D") => Event::Restated,
                (_, "8") => Event::Rejected {
                    is_inconclusive: matches!(message.get(tag::ORD_REJ_REASON), Some("5" | "6"))
                        || self.status_req_id.is_some(),
                },
                (_, "A" | "6" | "E" | "7" | "9" | "B" | "J" | "K") => Event::Nothing,
                _ => return Err("its ExecType is unknown".into()),
            },
        )
    }
}

fn amount(tag: u32, text: &str) -> Result<Decimal, String> {
    Decimal::parse_as_written(text, AMOUNT_DIGITS).map_err(|error| format!("tag {tag} {error}"))
}

/// The Commission, and each entry of MiscFees.
fn fees(message: &Message) -> Result<Vec<Fee>, String> {
    let asset = |tag, text: &str| {
        if is_name(text) { Ok(text.to_owned()) } else { Err(format!("tag {tag} is no asset")) }
    };
    let mut fees = Vec::<Fee>::new();
    for (tag, value) in message.fields() {
        let text = || String::from_utf8_lossy(value);
        match (tag, fees.last_mut()) {
            (tag::MISC_FEE_AMT, _) => {
                fees.push(Fee { amount: amount(tag, &text())?, basis: FeeBasis::Absolute, asset: None })
            }
            (tag::MISC_FEE_CURR, Some(fee)) => fee.asset = Some(asset(tag, &text())?),
            (tag::MISC_FEE_BASIS, Some(fee)) => fee.basis = basis(tag, Some(&text()), "0")?,
            _ => {}
        }
    }
    if let Some(commission) = message.get(tag::COMMISSION) {
        fees.push(Fee {
            amount: amount(tag::COMMISSION, commission)?,
            basis: basis(tag::COMM_TYPE, message.get(tag::COMM_TYPE), "3")?,
            asset: message.get(tag::COMM_CURRENCY).map(|text| asset(tag::COMM_CURRENCY, text)).transpose()?,
        });
    }
    Ok(fees)
}

/// CommType and MiscFeeBasis differ only in their code for an absolute amount.
fn basis(tag: u32, code: Option<&str>, absolute: &str) -> Result<FeeBasis, String> {
    match code {
        Some("1") => Ok(FeeBasis::PerUnit),
        Some("2") => Ok(FeeBasis::Rate),
        Some(code) if code != absolute => {
            Err(format!("tag {tag} is a basis that the ledger cannot work out"))
        }
        _ => Ok(FeeBasis::Absolute),
    }
}
