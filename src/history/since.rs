//! The value of `--since`.

use jiff::civil::DateTime;
use jiff::{Span, Timestamp, ZonedDateTime};

/// Reads a date, a time, or a distance back from now.
pub fn parse_since(text: &str) -> Result<Timestamp, String> {
    let now = ZonedDateTime::now();
    let local = || Some(text.parse::<DateTime>().ok()?.to_zoned_datetime(now.time_zone().clone()).ok()?.timestamp());
    let back = || {
        // Git also writes `2.weeks.ago`.
        let distance = if text == "yesterday" { "1 day".to_owned() } else { text.replace('.', " ") };
        let span = text.parse::<Span>().or_else(|_| distance.parse()).ok()?;
        Some(now.checked_sub(span.abs()).ok()?.timestamp())
    };
    (text.parse().ok().or_else(local).or_else(back))
        .ok_or_else(|| "write a date such as 2026-01-31, or a distance such as \"2 weeks ago\" or 30d".to_owned())
}
