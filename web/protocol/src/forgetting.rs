//! Erasing one person from a store, and keeping them out.

use memferry_core::stores::Destination;
use memferry_core::sync::{ForgetPlan, ForgetSelection};
use serde::{Deserialize, Serialize};

/// Finds what would be removed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlanForget {
    pub store: Destination,
    pub selection: ForgetSelection,
}

/// Removes what a [`PlanForget`] showed, and the copies of their input that tasks keep.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Forget {
    pub store: Destination,
    pub plan: ForgetPlan,
    /// The consent to remove the summaries that others share too.
    pub with_shared: bool,
}

/// Oldest first. With a person's id, only theirs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListForgotten(pub Option<String>);

/// Lets later imports bring in the person of this record again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lift(pub String);
