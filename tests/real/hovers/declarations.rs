//! The subject of the hover battery.

use std::fmt;

/// The most items that a cart holds.
pub const LIMIT: usize = 4 * 16;

pub static GREETING: &str = "héllo";

pub type Prices = [Money; LIMIT];

/// An amount in **cents**.
///
/// ```
/// let free = Money(0);
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Money(pub i64);

pub struct Cart<'a, T: Priced = Money> {
    /// In the order added.
    pub items: Vec<&'a T>,
    owner: Option<String>,
}

pub enum Payment {
    Cash,
    /// By card, with its last digits.
    Card { digits: [u8; 4] },
}

pub union Bits {
    pub whole: u32,
    pub bytes: [u8; 4],
}

/// Whatever has a price.
pub trait Priced {
    type Currency: fmt::Debug;

    fn price(&self) -> Money;
}

impl Priced for Money {
    type Currency = ();

    fn price(&self) -> Money {
        *self
    }
}

impl<T: Priced> Cart<'_, T> {
    /// The sum of every [`Priced::price`].
    pub fn total(&self) -> Money {
        let cents = self.items.iter().map(|item| item.price().0);
        Money(cents.sum())
    }

    pub async fn name<E>(&self, fallback: impl Fn() -> Result<String, E>) -> Result<String, E> {
        self.owner.clone().map_or_else(fallback, Ok)
    }
}

pub mod tax {
    //! Rates.

    pub const unsafe fn rate<const PERCENT: u8>() -> u8 {
        PERCENT
    }
}

/// Doubles a value.
#[macro_export]
macro_rules! twice {
    ($value:expr) => {
        $value * 2
    };
}

pub fn after_wide_characters() -> usize {
    let ("é🦀", größe) = (GREETING, twice!(LIMIT)) else { return 0 };
    größe
}
