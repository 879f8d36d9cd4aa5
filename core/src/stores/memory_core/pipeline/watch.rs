//! Follows each session that was written to, until it is clear what the pipeline made of it.
//!
//! The log proves a success. A session with no entry is *dull* if the model was seen to take its time over it, and a
//! *suspect* if not: its extraction may never have started, or may have found its cursor past the rows. A model that
//! fails also leaves no entry, so neither is believed until something else has succeeded since.

use std::collections::{BTreeMap, HashSet};

use super::evidence::{News, Session};
use super::status::{SHORTEST_CALL_MS, Status};
use crate::checkpoint::{Doubt, Ledger, RowTag};
use crate::time::Millis;

/// After a success, so many extractions in a row must give nothing before the model is tested. It doubles with each
/// test that the model passes, so dull conversations cost few tests.
const FEWEST_BEFORE_A_TEST: usize = 10;
const MOST_BEFORE_A_TEST: usize = 160;

#[derive(Default)]
struct Followed {
    /// Those that should give a memory, and are in no entry yet.
    rows: Vec<RowTag>,
    /// Its last write should have started an extraction, whose end has not been seen.
    is_running: bool,
    /// Its last write was too short to start one.
    is_on_timer: bool,
    /// With the time within which its extraction was over, if it had one at all.
    suspect: Option<Option<u64>>,
}

pub(super) struct Watch {
    followed: BTreeMap<Session, Followed>,
    /// Those that gave nothing since the model was last seen to work, and when that was first seen of any.
    silent: Vec<Session>,
    pub silent_since: Option<Millis>,
    /// The extractions that have ended since the last success.
    barren: usize,
    most_barren: usize,
    pub has_seen_success: bool,
    fruitful: HashSet<Session>,
    fruitless: HashSet<Session>,
}

impl Watch {
    pub fn new() -> Self {
        Self {
            followed: BTreeMap::new(),
            silent: Vec::new(),
            silent_since: None,
            barren: 0,
            most_barren: 1,
            has_seen_success: false,
            fruitful: HashSet::new(),
            fruitless: HashSet::new(),
        }
    }

    pub fn stored(&mut self, session: Session, rows: Vec<RowTag>, starts_extraction: bool) {
        let followed = self.followed.entry(session).or_default();
        followed.rows.extend(rows);
        followed.is_running |= starts_extraction;
        followed.is_on_timer = !starts_extraction;
    }

    /// Its extraction was started by other means, so it is judged afresh.
    pub fn restarted(&mut self, session: &Session) {
        if let Some(followed) = self.followed.get_mut(session) {
            (followed.is_running, followed.is_on_timer, followed.suspect) = (true, false, None);
        }
    }

    pub fn follows(&self, session: &Session) -> bool {
        self.followed.contains_key(session)
    }

    pub fn is_running(&self) -> bool {
        self.followed.values().any(|followed| followed.is_running && !followed.rows.is_empty())
    }

    /// Stops following the rows that the checkpoint has as extracted.
    pub fn strike_off(&mut self, news: &News, ledger: &Ledger) {
        for session in &news.sessions {
            self.fruitless.remove(session);
            self.fruitful.insert(session.clone());
            if let Some((followed, log)) =
                self.followed.get_mut(session).zip(ledger.session(session.0, &session.1))
            {
                followed.rows.retain(|row| !log.made.has_extracted(*row));
            }
        }
    }

    /// Judges the sessions whose extractions are over. Returns those that the pipeline has now finished with.
    pub fn judge(&mut self, news: &News, status: &mut Status, ledger: &Ledger) -> Vec<Session> {
        let mut finished = if news.has_success { self.model_works() } else { Vec::new() };
        for (session, followed) in self.followed.iter_mut().filter(|(_, followed)| followed.is_running) {
            let Some(timing) = status.take_if_over(&session.1) else { continue };
            followed.is_running = false;
            if followed.rows.is_empty() {
                continue;
            }
            // If it has an entry, then that is what took long, and these rows were not in it.
            if !timing.took_long || news.sessions.contains(session) {
                followed.suspect = followed.suspect.or(Some(timing.over_in_ms));
            } else if followed.suspect.is_none() {
                followed.rows.clear();
                self.fruitless.extend((!self.fruitful.contains(session)).then(|| session.clone()));
            }
            self.silent.push(session.clone());
            self.barren += usize::from(!news.has_success);
            let sent = ledger.session(session.0, &session.1).and_then(|log| log.made.sent);
            self.silent_since = self.silent_since.or(sent.map(|(_, last)| last));
        }
        let is_over = |_: &Session, followed: &mut Followed| followed.rows.is_empty() && !followed.is_running;
        let over = self.followed.extract_if(.., is_over).map(|(session, _)| session);
        finished.extend(over.filter(|session| !self.silent.contains(session)).collect::<Vec<_>>());
        finished
    }

    /// At the end no later success can vouch for those that gave nothing, and one beside them may have come before the
    /// model failed.
    pub fn needs_test(&self, is_end: bool) -> bool {
        if is_end { !self.silent.is_empty() } else { self.barren >= self.most_barren }
    }

    /// Of the sessions that have been judged, the share that gave a memory. It starts at all of them.
    pub fn fruitful_share(&self) -> f64 {
        (self.fruitful.len() + 1) as f64 / (self.fruitful.len() + self.fruitless.len() + 1) as f64
    }

    /// Returns the sessions that were dull, then.
    pub fn model_works(&mut self) -> Vec<Session> {
        (self.has_seen_success, self.most_barren) = (true, self.most_barren.max(FEWEST_BEFORE_A_TEST));
        self.take_silent().into_iter().filter(|session| !self.followed.contains_key(session)).collect()
    }

    pub fn passed_test(&mut self) -> Vec<Session> {
        let dull = self.model_works();
        self.most_barren = (2 * self.most_barren).min(MOST_BEFORE_A_TEST);
        dull
    }

    /// Those that gave nothing since the model last worked.
    pub fn take_silent(&mut self) -> Vec<Session> {
        (self.barren, self.silent_since) = (0, None);
        std::mem::take(&mut self.silent)
    }

    /// Those that have rows in no entry, whatever the reason.
    pub fn unproven(&self) -> impl Iterator<Item = Session> {
        let unproven = self.followed.iter().filter(|(_, followed)| !followed.rows.is_empty());
        unproven.map(|(session, _)| session.clone())
    }

    /// The suspects that surely did not reach the model, since their extractions were over sooner than any call of it;
    /// and the others.
    pub fn suspects(&self, fastest_call_ms: Option<u64>) -> (Vec<Session>, Vec<Session>) {
        let (mut sure, mut unsure) = (Vec::new(), Vec::new());
        let too_quick_ms =
            fastest_call_ms.filter(|millis| *millis >= 2 * SHORTEST_CALL_MS).map_or(0, |millis| millis / 2);
        for (session, followed) in self.followed.iter().filter(|(_, followed)| !followed.is_running) {
            if let Some(over_in_ms) = followed.suspect.filter(|_| !followed.rows.is_empty()) {
                let is_sure = over_in_ms.is_some_and(|millis| millis < too_quick_ms);
                if is_sure { &mut sure } else { &mut unsure }.push(session.clone());
            }
        }
        (sure, unsure)
    }

    pub fn is_suspect(&self, session: &Session) -> bool {
        self.followed
            .get(session)
            .is_some_and(|followed| followed.suspect.is_some() && !followed.rows.is_empty())
    }

    /// Whether the pipeline may yet extract it by itself.
    pub fn is_pending(&self, session: &Session) -> bool {
        self.followed.get(session).is_some_and(|followed| followed.is_running || followed.is_on_timer)
    }

    pub fn forget(&mut self, session: &Session) {
        self.followed.remove(session);
    }
}

pub(super) fn doubt_of(ledger: &Ledger, (place, id): &Session) -> Doubt {
    ledger.session(*place, id).map_or(Doubt::None, |log| log.made.doubt)
}
