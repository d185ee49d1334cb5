//! Exact decimals (invariant 7). Nothing here rounds, unless its name says so.

use bigdecimal::num_bigint::{BigInt, Sign};
use bigdecimal::{BigDecimal, Zero};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::value::RawValue;
use std::borrow::Cow;
use std::{fmt, iter, ops, str::FromStr};
use utoipa::ToSchema;

/// An exact decimal, written as a plain string with no exponent.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, ToSchema)]
#[schema(value_type = String, examples("64000.1"))]
pub struct Decimal(BigDecimal);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecimalError {
    #[error("must be a decimal number such as \"0.5\", with a point and no grouping of digits")]
    Malformed,
    #[error("must have at most {0} digits before the point and {0} after it")]
    TooLong(u32),
}

impl Decimal {
    /// Far above any product or sum of amounts that the ledger accepts.
    const MAX_DIGITS: u32 = 1_000;

    pub fn zero() -> Self {
        Self::default()
    }

    /// Reads JSON's number syntax. The size is checked on the text, so `1e999999999` costs nothing.
    pub fn parse(text: &str, max_digits: u32) -> Result<Self, DecimalError> {
        let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
        let (sign, unsigned) = text.strip_prefix('-').map_or((Sign::Plus, text), |rest| (Sign::Minus, rest));
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, "0"));
        if !is_digits(whole)
            || !is_digits(fraction)
            || !is_digits(exponent.strip_prefix(['+', '-']).unwrap_or(exponent))
        {
            return Err(DecimalError::Malformed);
        }

        let all = [whole, fraction].concat();
        let without_trailing_zeros = all.trim_end_matches('0');
        let digits = without_trailing_zeros.trim_start_matches('0');
        if digits.is_empty() {
            return Ok(Self::zero());
        }
        let too_long = DecimalError::TooLong(max_digits);
        let Ok(exponent) = exponent.parse::<i32>() else { return Err(too_long) };
        let scale = without_trailing_zeros.len() as i64 - whole.len() as i64 - i64::from(exponent);
        if scale.max(digits.len() as i64 - scale) > i64::from(max_digits) {
            return Err(too_long);
        }
        let magnitude = digits.parse().map_err(|_| DecimalError::Malformed)?;
        Ok(Self(BigDecimal::new(BigInt::from_biguint(sign, magnitude), scale)))
    }

    /// Reads a JSON number or string, never passing through a float.
    pub fn from_json(value: &RawValue, max_digits: u32) -> Result<Self, DecimalError> {
        match value.get() {
            quoted if quoted.starts_with('"') => {
                let text: String = serde_json::from_str(quoted).map_err(|_| DecimalError::Malformed)?;
                Self::parse(text.trim(), max_digits)
            }
            number => Self::parse(number, max_digits),
        }
    }

    /// Also reads what venues write: a plus sign, a half as `.5` and a whole as `5.`.
    pub fn parse_as_written(text: &str, max_digits: u32) -> Result<Self, DecimalError> {
        let text = text.trim();
        let (sign, digits) =
            text.strip_prefix('-').map_or(("", text.trim_start_matches('+')), |rest| ("-", rest));
        if digits.len() > 1 && (digits.starts_with('.') || digits.ends_with('.')) {
            Self::parse(&format!("{sign}0{}", digits.trim_end_matches('.')), max_digits)
        } else {
            Self::parse(if sign.is_empty() { digits } else { text }, max_digits)
        }
    }

    pub fn is_zero(&self) -> bool {
        self.0.is_zero()
    }

    pub fn is_positive(&self) -> bool {
        self.0.sign() == Sign::Plus
    }

    pub fn is_negative(&self) -> bool {
        self.0.sign() == Sign::Minus
    }

    pub fn abs(&self) -> Self {
        Self(self.0.abs())
    }

    /// The least amount that a client can write.
    pub(crate) fn smallest() -> Self {
        Self(BigDecimal::new(1.into(), 18))
    }

    /// One in the last place that is written: 0.01 for 12.34, and 1 for 1200.
    pub(crate) fn last_digit(&self) -> Self {
        Self(BigDecimal::new(1.into(), self.0.normalized().fractional_digit_count().max(0)))
    }

    /// `step` must not be zero.
    pub fn is_multiple_of(&self, step: &Self) -> bool {
        (&self.0 % &step.0).is_zero()
    }

    /// The quotient, cut off after `places` decimals. `divisor` must not be zero.
    pub fn divide_down(&self, divisor: &Self, places: i64) -> Self {
        let step = &divisor.0 * BigDecimal::new(1.into(), places);
        let scale = self.0.fractional_digit_count().max(step.fractional_digit_count());
        let [amount, step] = [&self.0, &step].map(|it| it.with_scale(scale).into_bigint_and_scale().0);
        Self(BigDecimal::new(amount / step, places))
    }

    /// Whether neither side of the point has more than `max_digits` digits.
    pub fn fits(&self, max_digits: u32) -> bool {
        let scale = self.0.fractional_digit_count();
        scale.max(self.0.digits() as i64 - scale) <= i64::from(max_digits)
    }
}

impl FromStr for Decimal {
    type Err = DecimalError;

    fn from_str(text: &str) -> Result<Self, DecimalError> {
        Self::parse(text, Self::MAX_DIGITS)
    }
}

impl From<i64> for Decimal {
    fn from(whole: i64) -> Self {
        Self(whole.into())
    }
}

/// The one spelling of a value: no exponent and no trailing zeros.
impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.is_zero() {
            return f.pad("0");
        }
        let plain = self.0.to_plain_string();
        f.pad(if plain.contains('.') { plain.trim_end_matches('0').trim_end_matches('.') } else { &plain })
    }
}

impl fmt::Debug for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Decimal {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Decimal {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Cow::<str>::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

macro_rules! arithmetic {
    ($($operator:ident $method:ident),*) => {$(
        impl ops::$operator<&Decimal> for &Decimal {
            type Output = Decimal;

            fn $method(self, other: &Decimal) -> Decimal {
                Decimal(ops::$operator::$method(&self.0, &other.0))
            }
        }
    )*};
}
arithmetic!(Add add, Sub sub, Mul mul);

impl ops::AddAssign<&Decimal> for Decimal {
    fn add_assign(&mut self, other: &Decimal) {
        self.0 += &other.0;
    }
}

impl ops::SubAssign<&Decimal> for Decimal {
    fn sub_assign(&mut self, other: &Decimal) {
        self.0 -= &other.0;
    }
}

impl ops::Neg for &Decimal {
    type Output = Decimal;

    fn neg(self) -> Decimal {
        Decimal(-&self.0)
    }
}

impl iter::Sum for Decimal {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        Self(amounts.map(|amount| amount.0).sum())
    }
}
