//! An agent's hook: one core for every host.
//!
//! [`payload`] reads what a host sent and [`host`] writes the answer. Between them, each event has a module that
//! works on the conversation's stored record.

mod edit;
mod hand_over;
mod host;
mod payload;
mod places;
mod reason;
mod record;
mod scripts;
pub mod status;
mod stop;
mod store;
mod turn;

use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::Result;

pub use host::{Host, Output};

use host::Reply;
use payload::{Call, Event};
use places::Places;

/// Answers one call from a host. Whatever goes wrong inside is told to the user and blocks nothing.
pub fn answer(host: Host, event_name: Option<&str>, read_input: impl FnOnce() -> Result<Vec<u8>>) -> Output {
    let mut event = Event::Other;
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        let call = Call::read(host, event_name, read_input)?;
        event = call.event.clone();
        dispatch(&call)
    }));
    let reply = match outcome {
        Ok(Ok(reply)) => reply,
        Ok(Err(error)) => Reply::failure(&event, &format!("{error:#}")),
        Err(panic) => {
            let said = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Reply::failure(&event, &format!("it crashed ({}). This is a bug in unhush", said.unwrap_or("no message")))
        }
    };
    host.render(&event, &reply)
}

/// The answer to a command line that cannot be followed.
pub fn misused(problem: &str) -> Output {
    let reply = Reply::failure(&Event::Other, &format!("{problem}. Correct the hook's command, or run `unhush init`"));
    Host::Claude.render(&Event::Other, &reply)
}

fn dispatch(call: &Call) -> Result<Reply> {
    let places = match (&call.event, Places::of(call)) {
        (Event::Other, _) => return Ok(Reply::default()),
        (_, Ok(places)) => places,
        (Event::Stop(_), Err(error)) => return Err(error),
        // The stop will say so. Once a turn is enough.
        (_, Err(_)) => return Ok(Reply::default()),
    };
    let in_each = |handle: &dyn Fn(&places::Place) -> Result<Reply>| {
        let handled = places.all.iter().map(handle);
        let replies =
            handled.map(|reply| reply.unwrap_or_else(|error| Reply::failure(&call.event, &format!("{error:#}"))));
        Ok(replies.fold(Reply::default(), Reply::and))
    };
    match &call.event {
        Event::Start(_) | Event::Prompt { .. } => in_each(&|place| turn::begin(call, place)),
        Event::Interrupted => in_each(&|place| turn::interrupt(call, place)),
        // A subagent answers for the worktree that it is in.
        Event::Stop(actor) if !actor.is_main() => stop::stop(call, actor, &places.all[0]),
        Event::Stop(actor) => in_each(&|place| stop::stop(call, actor, place)),
        Event::BeforeEdit => edit::before(call, &places),
        Event::AfterEdit => edit::after(call, &places),
        Event::Other => Ok(Reply::default()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_blocks_nothing_and_is_told_to_the_user() {
        let output = answer(Host::Gemini, None, || panic!("out of range"));
        let reply: serde_json::Value = serde_json::from_str(&output.stdout).unwrap();
        assert_eq!((output.status, reply.get("decision")), (0, None));
        assert!(reply["systemMessage"].as_str().unwrap().contains("crashed (out of range)"));
    }
}
