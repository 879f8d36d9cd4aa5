//! Remembers the examples and templates that one run finds, since a later one may have too few traces to find them.

use super::contents::Traces;
use super::ports::Access;
use super::resources::Resources;
use super::spec::Target;
use crate::Result;
use crate::checkpoint::{Checkpoint, Entry};
use crate::conversation::Patterns;
use crate::stores::Context;

/// Reading takes no lock. A checkpoint that cannot be opened is reported by the step that needs it.
pub(super) async fn known(open: &Resources) -> Patterns {
    let of = |checkpoint: &Checkpoint| checkpoint.ledger().patterns.clone();
    match open.checkpoint_if_open() {
        Some(checkpoint) => of(checkpoint),
        None if matches!(open.spec.target, Some(Target::File { .. })) => Patterns::default(),
        None => {
            let opened = open.ports.checkpoint(&Access::default(), &open.monitor).await;
            opened.map(|opened| of(&opened.checkpoint)).unwrap_or_default()
        }
    }
}

pub(super) async fn remember(traces: &Traces, context: &Context) -> Result<()> {
    let new = traces.loaded.preview.patterns.without(&context.checkpoint.ledger().patterns);
    if new.is_empty() || context.options.dry_run {
        return Ok(());
    }
    context.checkpoint.record(vec![Entry::Patterns(new)]).await
}
