//! Moves the baseline between turns, past the user's work and never past unjudged work of the agent's.

use std::time::Duration;

use anyhow::Result;

use super::host::Reply;
use super::payload::{Actor, Call, Event, Source};
use super::places::Place;
use super::record::now;
use super::store::Store;
use crate::change::Repo;
use crate::change::baseline::{Anchor, Baseline, Work};

/// Hosts give a prompt's hook 30 seconds.
const PATIENCE: Duration = Duration::from_secs(10);

/// A session starts, or a prompt arrives.
pub fn begin(call: &Call, place: &Place) -> Result<Reply> {
    let repo = &place.repo;
    // Only a stop holds the record this long, so the agent is at work.
    let Some(mut store) = Store::open_within(repo, call, PATIENCE) else { return Ok(Reply::default()) };
    let is_new = store.record.baseline.is_none();
    let is_mid_turn = matches!(call.event, Event::Prompt { by_user: false } | Event::Start(Source::Compacted));
    let is_between_turns = !(is_mid_turn || store.record.is_working || (is_new && place.is_working));
    let inherited =
        (is_new && call.event == Event::Start(Source::Resumed)).then(|| store.unfinished_baseline()).flatten();
    store.record.turn_began = Some(store.record.turn_began.filter(|_| !is_between_turns).unwrap_or_else(now));

    if let Some(baseline) = inherited {
        store.record.baseline = Some(store.keep(&baseline)?);
        store.record.is_working = true;
    } else if is_between_turns {
        pass_users_work(&mut store, repo)?;
    } else if is_new {
        baseline(&mut store, place)?;
    }
    store.record.is_working |= matches!(call.event, Event::Prompt { .. });
    store.save()?;
    Ok(Reply { to_agent: None, to_user: store.losses })
}

/// The turn was cut off. Its work stays to be judged, and what changes from here on is the user's.
pub fn interrupt(call: &Call, place: &Place) -> Result<Reply> {
    let Some(mut store) = Store::open_within(&place.repo, call, PATIENCE) else { return Ok(Reply::default()) };
    if let Some(baseline) = store.baseline()?.filter(|_| store.record.is_working) {
        leave_open(&mut store, &baseline.work(&place.repo)?, call)?;
    }
    store.save()?;
    Ok(Reply { to_agent: None, to_user: store.losses })
}

/// The baseline of an agent that is at work. Where none was taken, the work starts from a commit.
pub fn baseline(store: &mut Store, place: &Place) -> Result<Baseline> {
    if let Some(stored) = store.baseline()? {
        return Ok(stored);
    }
    let baseline = Baseline::committed(match place.turn_began {
        Some(milliseconds) => Anchor::at_time(&place.repo, milliseconds / 1000)?,
        None => Anchor::now(&place.repo)?,
    });
    store.record.turn_began = store.record.turn_began.or(place.turn_began);
    if store.record.turn_began.is_some() {
        (store.record.baseline, store.record.is_working) = (Some(store.keep(&baseline)?), true);
    }
    Ok(baseline)
}

/// Ends a turn whose work is settled.
pub fn close(store: &mut Store, work: &Work, call: &Call) -> Result<()> {
    store.record.baseline = store.record.turn_began.map(|_| store.keep(&work.end())).transpose()?;
    store.record.left = None;
    store.record.is_working = call.leaves_agents_running();
    Ok(())
}

/// Ends a turn whose work is still to be fixed or judged.
pub fn leave_open(store: &mut Store, work: &Work, call: &Call) -> Result<()> {
    if store.record.turn_began.is_none() {
        return close(store, work, call);
    }
    (store.record.baseline, store.record.left) = (Some(store.keep(&work.start())?), Some(store.keep(&work.end())?));
    store.record.is_working = call.leaves_agents_running();
    Ok(())
}

fn pass_users_work(store: &mut Store, repo: &Repo) -> Result<()> {
    let present = Baseline::now(repo)?;
    if store.record.left.is_none() {
        store.record.baseline = Some(store.keep(&present)?);
        return Ok(());
    }
    // Without these two the user's edits cannot be told from the open work, so the baseline stays.
    let (Some(baseline), Some(left)) = (store.baseline()?, store.left()) else { return Ok(()) };
    let released = store.record.streaks.get_mut(&Actor::Main.name()).filter(|streak| streak.let_go.is_some());
    let baseline = baseline.with_users_work(&left, &present, released.is_some(), repo)?;
    if let Some(streak) = released {
        streak.work = baseline.work(repo)?.digest();
    }
    (store.record.baseline, store.record.left) = (Some(store.keep(&baseline)?), Some(store.keep(&present)?));
    Ok(())
}
