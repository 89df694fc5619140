//! Findings over time, as bars that the page's style draws.

use jiff::ToSpan;
use jiff::civil::Date;

use crate::history::{Tally, Totals};
use crate::report::count;

/// A history gets the shortest period that needs about this many bars or fewer.
const BARS: i32 = 70;

pub struct Chart {
    unit: &'static str,
    /// The first day of each period, and its totals.
    periods: Vec<(Date, Tally)>,
}

impl Chart {
    pub fn of(totals: &Totals) -> Option<Self> {
        let (first, last) = (*totals.days.keys().next()?, *totals.days.keys().next_back()?);
        let (unit, start, step) = match last.since(first).ok()?.get_days() / BARS {
            0 => ("day", first, 1.day()),
            1..7 => ("week", first.saturating_sub(i32::from(first.weekday().to_monday_zero_offset()).days()), 1.week()),
            7..30 => ("month", first.first_of_month(), 1.month()),
            30..90 => (
                "quarter",
                first.first_of_month().saturating_sub(i32::from((first.month() - 1) % 3).months()),
                3.months(),
            ),
            _ => ("year", first.first_of_year(), 1.year()),
        };
        let periods = start.series(step).take_while(|day| *day <= last).map(|day| (day, Tally::default())).collect();
        let mut chart = Self { unit, periods };
        for (day, tally) in &totals.days {
            let index = chart.period(*day);
            chart.periods[index].1 += *tally;
        }
        Some(chart)
    }

    /// The index of the bar that holds `day`.
    pub fn period(&self, day: Date) -> usize {
        self.periods.partition_point(|(start, _)| *start <= day).saturating_sub(1)
    }

    pub fn render(&self) -> String {
        let unit = self.unit;
        let bar = |(start, Tally { commits, block, warn, .. }): &(Date, Tally)| {
            let name = format!("The {unit} of {start}, {}", count(*commits, "commit"));
            format!(
                r#"<li style="--blocks: {block}; --warns: {warn}" data-name="{name}" title="{name}: {block} blocking, {warn} warning"></li>"#
            )
        };
        let bars: String = self.periods.iter().map(bar).collect();
        let most = self.periods.iter().map(|(_, tally)| tally.block + tally.warn).fold(1, usize::max);
        let mut marks = vec![0, self.periods.len() / 2, self.periods.len() - 1];
        marks.dedup();
        let axis: String = marks.into_iter().map(|index| format!("<span>{}</span>", self.periods[index].0)).collect();
        format!(
            r#"<section class="chart panel">
<header><h2>Findings by {unit}</h2><p class="legend muted"><span>blocking</span><span class="warn">warning</span></p></header>
<p id="most" class="muted">{most}</p><ol class="bars" style="--most: {most}" aria-label="Findings by {unit}">{bars}</ol>
<p class="axis muted">{axis}</p>
</section>
"#
        )
    }
}
