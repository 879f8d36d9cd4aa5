//! What the user was last shown, which is what a confirmation refers to.

use std::cell::RefCell;
use std::rc::Rc;

use memferry_core::checkpoint::Task;
use memferry_core::job::Contents;
use memferry_core::sync::{UndoPlan, Verification};

use crate::tasks::Submission;

#[derive(Default)]
pub struct LastShown {
    pub verified: RefCell<Option<Rc<Verified>>>,
    pub undo_plan: RefCell<Option<UndoPlan>>,
}

pub struct Verified {
    pub verification: Verification,
    /// With the task, what a repair would run.
    pub submission: Submission,
    pub task: Task,
    pub contents: Contents,
}
