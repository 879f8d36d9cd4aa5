//! Tells an outage, which a watch rides out, from a fault that needs a person.

use crate::time::Millis;
use crate::{Error, ErrorCode, Text, text};

const LONGEST_OUTAGE_HOURS: Millis = 24;
/// A model that is rate-limited for a minute looks just like one whose key has expired.
const MOST_CYCLES_WITHOUT_MODEL: u32 = 3;

/// What has gone wrong since the last cycle that worked.
#[derive(Default)]
pub(super) struct Trouble {
    has_worked: bool,
    since: Option<Millis>,
    cycles_without_model: u32,
}

impl Trouble {
    pub fn none() -> Self {
        Self { has_worked: true, ..Self::default() }
    }

    /// Takes the error of a cycle that started at this time, and gives the one to stop with, if any.
    pub fn add(&mut self, error: &Error, at: Millis) -> Option<Error> {
        self.cycles_without_model += u32::from(error.code == ErrorCode::NotExtracted);
        if !self.may_pass(error.code) {
            return Some(error.clone());
        }
        let hours = (at - *self.since.get_or_insert(at)) / 3_600_000;
        let Text { en, zh } = &error.message;
        let message = text!(
            "Every cycle has failed for {LONGEST_OUTAGE_HOURS} hours, so the watch has stopped. {en}",
            "已连续 {LONGEST_OUTAGE_HOURS} 小时每轮都失败，监视已停止。{zh}"
        );
        (hours >= LONGEST_OUTAGE_HOURS).then(|| Error::new(error.code, message))
    }

    fn may_pass(&self, code: ErrorCode) -> bool {
        use ErrorCode::*;
        match code {
            Unreachable | Timeout | RateLimited | Service | Proxy | Busy => true,
            // At first these mean a wrong address or path. Later they are a maintenance page, or a log being rotated.
            NotFound | WrongAddress | BadInput => self.has_worked,
            NotExtracted => self.has_worked && self.cycles_without_model < MOST_CYCLES_WITHOUT_MODEL,
            _ => false,
        }
    }
}
