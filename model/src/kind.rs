//! The kinds of feature.

/// What a [`Feature`](crate::Feature) holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Numbers.
    Numeric,
    /// Category codes.
    Categorical,
    /// Dates, with or without a time, as [seconds since 1970](crate::date). An `f32` cannot hold
    /// those, so a model that has one takes `f64` inputs.
    Date,
    /// Times of day, as seconds since midnight.
    Time,
}

impl Kind {
    /// Whether it is [`Kind::Date`] or [`Kind::Time`].
    pub fn is_date_or_time(self) -> bool {
        matches!(self, Self::Date | Self::Time)
    }
}
