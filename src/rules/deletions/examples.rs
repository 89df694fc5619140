//! Tests that stand in documentation, and come and go with its prose.

use crate::change::Side;
use crate::facts::tests::Test;
use crate::rules::Context;

fn is_example(test: &Test) -> bool {
    test.own_title().ends_with("(doctest)")
}

/// Whether it only showed how to call something, and expected no result.
pub fn is_illustration(test: &Test) -> bool {
    is_example(test) && test.checks.iter().all(|check| check.is_implicit)
}

/// Whether its file has it as often as before, in another layout.
pub fn is_reformatted(context: &Context, test: &Test) -> bool {
    let Some(file) = context.change.file(&test.site.path).filter(|_| is_example(test)) else { return false };
    let bare = |text: &str| text.chars().filter(|it| !it.is_whitespace() && !"/,".contains(*it)).collect::<String>();
    let own = bare(&context.library.code(Side::Before, &test.site));
    let count = |side: Side| bare(file.text(side)).matches(&own).count();
    count(Side::After) >= count(Side::Before)
}
