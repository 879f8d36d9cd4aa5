//! What only several traces together show: the examples and the templates of an app's prompt.
//!
//! Each rule takes the turns, oldest first, with the first turn of each one's conversation. It takes out of them
//! what it finds or already knows, notes new findings in the preview, and returns whether it changed any.

mod examples;
mod frames;
mod patterns;
mod templates;

pub use examples::remove_examples;
pub use patterns::{Patterns, digest};
pub use templates::remove_templates;

use super::assemble::Turn;
use super::exchange::{Exchange, Words};
use super::history::Said;

/// Text that this many conversations share may be the app's.
const MANY: usize = 3;
/// One person may well reuse their own words, or branch one chat several times.
const MANY_OF_ONE_PERSON: usize = 10;

fn is_one_person<'t>(mut turns: impl Iterator<Item = &'t Turn<'t>>) -> bool {
    let first = turns.next().and_then(|turn| turn.person);
    first.is_some_and(|first| turns.all(|turn| turn.person.is_some_and(|person| person.id == first.id)))
}

/// Has `change` edit the history and question of each of a turn's exchanges, and returns whether it changed any.
fn rewrite(
    turn: &mut Turn<'_>,
    words: &mut Words,
    mut change: impl FnMut(&mut Vec<Said>, &mut Words) -> bool,
) -> bool {
    let (mut said, mut changed) = (Vec::new(), false);
    for at in 0..turn.exchanges.len() {
        said.clear();
        words.histories.read(turn.exchanges[at].asked, &mut said);
        if change(&mut said, words) {
            let exchange: &mut Exchange = &mut turn.exchanges.to_mut()[at];
            exchange.asked = words.histories.add(said.iter().copied());
            changed = true;
        }
    }
    changed
}
