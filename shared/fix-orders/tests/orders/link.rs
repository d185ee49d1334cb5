//! A book with one account's requests, named by numbers, and messages written as text.

use domain::{
    Catalog, Command, Decimal, Instruction, IntentKey, OrderTerms, PayloadHash, Record, Ref, Side, TenantId,
};
use fix::{Message, Version};
use intent_ledger_fix_orders::{Book, Changes, Context, Dialect, IdForm, Report};

pub struct Link {
    pub book: Book,
    pub dialect: Dialect,
    pub connection: i64,
    catalog: Catalog,
}

pub fn decimal(text: &str) -> Decimal {
    text.parse().unwrap()
}

/// The ClOrdID of a request. It is sent under its number too.
pub fn id(number: u8) -> String {
    IdForm::Hex.of(Ref([number; 16]))
}

/// A buy of 3 at 12.
pub fn terms() -> OrderTerms {
    OrderTerms::limit("demo", "BTC-USD", Side::Buy, decimal("3"), decimal("12"))
}

pub fn cancel(target: u8, expected_version: Option<u64>) -> Instruction {
    let (account, instrument) = ("demo".into(), "BTC-USD".into());
    Instruction::Cancel { account, instrument, target_ref: Ref([target; 16]), expected_version }
}

pub fn amend(target: u8, expected_version: u64, price: &str) -> Instruction {
    let (account, instrument, price) = ("demo".into(), "BTC-USD".into(), Some(decimal(price)));
    Instruction::Amend {
        account,
        instrument,
        target_ref: Ref([target; 16]),
        expected_version,
        quantity: None,
        price,
    }
}

impl Link {
    pub fn new() -> Self {
        let dialect = Dialect::new(Version::Fix44, "LEDGER", "VENUE");
        Self { book: Book::default(), dialect, connection: 1, catalog: Catalog::default() }
    }

    /// Returns the message, if there is one.
    pub fn send(&mut self, number: u8, instruction: Instruction) -> Option<String> {
        let (key, command) = command(number, instruction);
        self.with(|book, context| book.send(&id(number), key, &command, number.into(), context))
            .map(|it| it.to_text())
    }

    /// `#1` in the text stands for the ClOrdID of request 1, and the type is an ExecutionReport unless 35 comes first.
    pub fn hear(&mut self, text: &str) -> Changes {
        let mut fields = text.split('|').filter_map(|field| field.split_once('=')).peekable();
        let mut message =
            Message::new(fields.next_if(|(tag, _)| *tag == "35").map_or("8", |(_, msg_type)| msg_type));
        for (tag, value) in fields {
            let named = value.strip_prefix('#').and_then(|number| number.parse().ok()).map(id);
            message.push(tag.parse().unwrap(), named.as_deref().unwrap_or(value));
        }
        self.book.take_changes();
        self.with(|book, context| {
            Report::read(&message).iter().for_each(|report| book.receive(report, context))
        });
        self.book.take_changes()
    }

    pub fn with<T>(&mut self, act: impl FnOnce(&mut Book, Context) -> T) -> T {
        let Self { book, dialect, connection, catalog } = self;
        let now = "2027-01-01T00:00:00Z".parse().unwrap();
        act(book, Context { venue: "engine", dialect, catalog, now, connection: *connection, resets: 0 })
    }

    pub fn record(&self, number: u8) -> Option<Record> {
        self.book.record(&id(number))
    }
}

pub fn command(number: u8, instruction: Instruction) -> (IntentKey, Command) {
    let command = Command {
        tenant: "acme".into(),
        reference: Ref([number; 16]),
        payload_hash: PayloadHash([number; 32]),
        claim_epoch: 1,
        instruction,
        not_after: None,
        generation: None,
        traceparent: None,
    };
    (IntentKey { tenant: TenantId(1), reference: command.reference }, command)
}
