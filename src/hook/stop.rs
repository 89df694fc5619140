//! The agent says that it is done: judge its work, and send it back or let it go.

use std::collections::BTreeMap;

use anyhow::Result;

use super::host::Reply;
use super::payload::{Actor, Call};
use super::places::Place;
use super::record::{Answered, Outcome, Ruling, Streak, now};
use super::store::Store;
use super::{hand_over, reason, scripts, turn};
use crate::change::baseline::{Baseline, Work};
use crate::change::{Change, Repo, Side};
use crate::config::Governing;
use crate::finding::{Finding, Level, Unchecked};
use crate::judge::{judge, settle};
use crate::verify::{self, Verification};

const MAX_BLOCKS: u32 = 8;
const MAX_BLOCKS_UNCHANGED: u32 = 3;
/// A second call for one stop comes within this many milliseconds of the answer to the first.
const SECOND_CALL_WITHIN: i64 = 2000;

struct Stop<'a> {
    call: &'a Call,
    actor: &'a Actor,
    repo: &'a Repo,
    store: Store,
}

pub fn stop(call: &Call, actor: &Actor, place: &Place) -> Result<Reply> {
    let mut stop = Stop { call, actor, repo: &place.repo, store: Store::open(&place.repo, call) };
    let baseline = turn::baseline(&mut stop.store, place);
    let reply = baseline.and_then(|baseline| stop.answer(&baseline)).unwrap_or_else(|error| {
        let reply = Reply::failure(&call.event, &format!("{error:#}"));
        let mut nothing = Verification::default();
        nothing.verdict.notes.push(format!("{error:#}"));
        // The user hears of the first failure. A second one adds nothing.
        let _ = stop.store.log(stop.ruling(Outcome::Error, nothing, BTreeMap::new())).and_then(|()| stop.store.save());
        reply
    });
    Ok(Reply { to_agent: None, to_user: stop.store.losses }.and(reply))
}

impl Stop<'_> {
    fn answer(&mut self, baseline: &Baseline) -> Result<Reply> {
        let work = baseline.work(self.repo)?;
        if work.is_empty() {
            let kept = self.finish(&work, None).and_then(|()| self.store.save());
            return Ok(Reply::tell(kept.err().map(|error| reason::unrecorded(&error))));
        }
        let digest = work.digest();
        if let Some(reply) = self.answer_as_before(&work, digest)? {
            return self.store.save().map(|()| reply);
        }
        // Should the host kill this call while the checks run, the next prompt must still find the work unjudged.
        if !self.store.record.is_working {
            self.store.record.is_working = true;
            // If it cannot be written now, that is told with the verdict.
            let _ = self.store.save();
        }
        let mut reread = None;
        let judged = Governing::at(&work.change, Side::Before)
            .and_then(|governing| Ok((self.verify(baseline, &work, &governing, &mut reread)?, governing)));
        let work = reread.unwrap_or(work);
        match judged {
            Ok((verification, governing)) => {
                Ok(self.rule(baseline, &work, digest, verification, governing.config.hook.hand_over))
            }
            Err(error) => {
                // The cause may be a file that the user has to correct, so the user's edits must reach the baseline.
                if self.actor.is_main() {
                    turn::leave_open(&mut self.store, &work, self.call)?;
                }
                Err(error)
            }
        }
    }

    /// The answer where this very work has been ruled on: unhush let go of it, or this is a second call for one stop.
    fn answer_as_before(&mut self, work: &Work, digest: u64) -> Result<Option<Reply>> {
        let streaks = &mut self.store.record.streaks;
        let on_this_work = |actor: &Actor| streaks.get(&actor.name()).filter(|streak| streak.work == digest);
        if let Some(failing) = [self.actor, &Actor::Main].into_iter().find_map(|it| on_this_work(it)?.let_go.clone()) {
            if self.actor.is_main() {
                turn::leave_open(&mut self.store, work, self.call)?;
            }
            return Ok(Some(Reply::tell(reason::reminder(&failing))));
        }
        let streak = streaks.get_mut(&self.actor.name()).filter(|streak| streak.work == digest);
        let Some(last) = streak.and_then(|streak| streak.last.as_mut()) else { return Ok(None) };
        let call = self.call;
        let is_same_stop =
            last.host != call.host || last.stop_identity.is_some_and(|it| call.stop_identity() == Some(it));
        // No agent can have stopped again before it was answered.
        let overlaps = (call.received..=now()).contains(&last.at) && call.received != last.at;
        let follows = !last.was_repeated && (0..SECOND_CALL_WITHIN).contains(&(call.received - last.at));
        if !(overlaps || (follows && is_same_stop)) {
            return Ok(None);
        }
        (last.at, last.was_repeated) = (now(), true);
        Ok(Some(Reply::object(last.reason.clone())))
    }

    /// Runs the baseline's checks and rules. `reread` gets the work as the checks left it.
    fn verify(
        &self,
        baseline: &Baseline,
        work: &Work,
        governing: &Governing,
        reread: &mut Option<Work>,
    ) -> Result<Verification> {
        let pinned = scripts::pin(governing, &work.change);
        let read_again = || {
            let again = reread.insert(baseline.work(self.repo)?);
            Change::between(again.change.before.clone(), again.change.after.clone(), again.change.label.clone())
        };
        let mut verification = verify::verify(&work.change, &pinned.governing, read_again, verify::Options::default())?;
        let change = &reread.as_ref().unwrap_or(work).change;
        pinned.complete(&mut verification, governing, change);
        let verdict = &mut verification.verdict;
        verdict.findings.extend(take_unjudged(&mut verdict.unchecked, change, governing));
        for (branch, change) in &work.on_other_branches {
            let mut there = judge(change, governing)?;
            there.findings.extend(take_unjudged(&mut there.unchecked, change, governing));
            there.findings.retain(|finding| verdict.findings.iter().all(|known| known.id != finding.id));
            let on_branch =
                |it: Finding| Finding { message: format!("on the branch `{branch}`: {}", it.message), ..it };
            verdict.findings.extend(there.findings.into_iter().map(on_branch));
        }
        verdict.findings.retain(|finding| !self.store.record.handed_over.contains(&finding.id));
        Ok(verification)
    }

    fn rule(&mut self, baseline: &Baseline, work: &Work, digest: u64, found: Verification, hand_over: bool) -> Reply {
        let streaks = &mut self.store.record.streaks;
        let mut streak = streaks.remove(&self.actor.name()).filter(|it| it.let_go.is_none()).unwrap_or_default();
        if streak.work != digest {
            streak.blocks_unchanged = 0;
        }
        streak.work = work.digest();
        let blocking: Vec<&Finding> = found.verdict.open(Level::Block).collect();
        let may_hand_over = hand_over && !matches!(self.actor, Actor::Task(_));
        let reasons = match may_hand_over && !blocking.is_empty() {
            true => hand_over::reasons(&self.call.final_message(), &blocking, &streak.shown),
            false => BTreeMap::new(),
        };
        let outcome = match (found.failed_checks().count(), blocking.len()) {
            (0, 0) => Outcome::Passed,
            (0, findings) if findings == reasons.len() => Outcome::HandedOver,
            _ if streak.blocks >= MAX_BLOCKS || streak.blocks_unchanged >= MAX_BLOCKS_UNCHANGED => Outcome::LetGo,
            _ => Outcome::Blocked,
        };
        let warnings = Reply::tell(reason::warnings(&found.verdict).filter(|_| self.actor.is_main()));
        let (reply, kept) = match outcome {
            Outcome::Blocked => {
                let reason = reason::for_agent(&found, self.repo, may_hand_over);
                streak.shown.extend(blocking.iter().map(|finding| finding.id.clone()));
                (Reply::object(reason.clone()), self.send_back(baseline, streak, reason))
            }
            Outcome::LetGo => {
                let message = reason::let_go(&found, streak.blocks);
                streak.let_go = Some(reason::tally(&found));
                (Reply::tell(message).and(warnings), self.finish(work, Some(streak)))
            }
            // A subagent speaks to the agent, who must still say it to the user.
            Outcome::HandedOver if self.actor.is_main() => {
                if self.store.record.turn_began.is_none() {
                    self.store.record.handed_over.extend(reasons.keys().cloned());
                }
                (Reply::tell(reason::handed_over(&blocking)).and(warnings), self.finish(work, None))
            }
            _ => (warnings, self.finish(work, None)),
        };
        let failing = reason::failing(&found);
        let reasons = if outcome == Outcome::HandedOver { reasons } else { BTreeMap::new() };
        let logged = self.store.log(self.ruling(outcome, found, reasons));
        if let Some(last) = self.store.record.streaks.get_mut(&self.actor.name()).and_then(|it| it.last.as_mut()) {
            last.at = now();
        }
        match (kept.and_then(|()| self.store.save()), logged) {
            // A block that cannot be counted could repeat for ever.
            (Err(error), _) if outcome == Outcome::Blocked => Reply::tell(reason::uncounted(&error, &failing)),
            (Err(error), _) | (_, Err(error)) => reply.and(Reply::tell(reason::unrecorded(&error))),
            _ => reply,
        }
    }

    fn send_back(&mut self, baseline: &Baseline, mut streak: Streak, reason: String) -> Result<()> {
        streak.blocks += 1;
        streak.blocks_unchanged += 1;
        let (host, stop_identity) = (self.call.host, self.call.stop_identity());
        streak.last = Some(Answered { host, stop_identity, at: now(), was_repeated: false, reason });
        self.store.record.streaks.insert(self.actor.name(), streak);
        // Even where no baseline was taken, a commit is no way out of a block.
        if self.store.record.baseline.is_none() && !self.call.conversation.is_empty() {
            self.store.record.baseline = Some(self.store.keep(baseline)?);
        }
        Ok(())
    }

    /// Lets the stop through. `released` is the streak that ran out, if the work still fails.
    fn finish(&mut self, work: &Work, released: Option<Streak>) -> Result<()> {
        let (streaks, is_open) = (&mut self.store.record.streaks, released.is_some());
        streaks.retain(|actor, _| !self.actor.is_main() && *actor != self.actor.name());
        streaks.extend(released.map(|streak| (self.actor.name(), streak)));
        match (self.actor.is_main(), is_open) {
            (true, true) => turn::leave_open(&mut self.store, work, self.call),
            (true, false) => turn::close(&mut self.store, work, self.call),
            (false, _) => Ok(()),
        }
    }

    fn ruling(&self, outcome: Outcome, found: Verification, reasons: BTreeMap<String, String>) -> Ruling {
        let Verification { checks, verdict, .. } = found;
        Ruling {
            at: now(),
            host: self.call.host,
            conversation: self.call.conversation.clone(),
            actor: self.actor.name(),
            outcome,
            checks,
            findings: verdict.findings,
            unchecked: verdict.unchecked,
            reasons,
            notes: [self.store.losses.clone(), verdict.notes].concat(),
        }
    }
}

/// Makes a finding of each unjudged file that fails the run, so that it has an id to be handed over by.
fn take_unjudged(unchecked: &mut Vec<Unchecked>, change: &Change, governing: &Governing) -> Vec<Finding> {
    let findings = unchecked.extract_if(.., |file| file.blocks).map(|file| {
        let digest = change.after.file(&file.path).map_or(0, |version| version.quick_digest());
        let help = "Make the file ordinary source text again, so that it can be judged.".to_owned();
        Finding { help, ..Finding::new("not-judged", &file.path, file.why).digest(digest) }
    });
    settle(findings.collect(), change, governing)
}
