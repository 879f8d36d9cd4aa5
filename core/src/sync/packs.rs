//! Reads a session that several conversations share. The checkpoint knows the span of time that each has in it, so
//! each such part is matched as if it were a session of its conversation. Without that, only its rows' times and
//! neighbours are left to go by.

use std::collections::HashMap;
use std::rc::Rc;

use super::rows::{RowsBySession, StoredRow};
use crate::checkpoint::{Ledger, Part, PlaceId};
use crate::time::Millis;

/// For each pack that was taken apart, its number of rows and the newest `recorded_at`.
pub(super) type PackSizes = HashMap<Rc<str>, (usize, Option<Millis>)>;

/// `parts` are in time order.
pub(super) fn part_at(parts: &[Part], time: Millis) -> Option<&Part> {
    parts.get(parts.partition_point(|part| part.until < time)).filter(|part| part.from <= time)
}

/// Files the rows of each pack under its parts, unless it is to `stay_whole`. A row in no part stays where it is.
pub(super) fn take_apart(
    stored: &mut RowsBySession,
    ledger: &Ledger,
    places: &[PlaceId],
    stays_whole: impl Fn(&str) -> bool,
) -> PackSizes {
    let parts_of = |id: &Rc<str>| {
        let mut logs = places.iter().filter_map(|place| ledger.session(*place, id));
        logs.find(|log| !log.parts.is_empty()).map(|log| (id.clone(), &log.parts))
    };
    let packs: Vec<_> = stored.keys().filter_map(parts_of).filter(|(id, _)| !stays_whole(id)).collect();
    let mut sizes = PackSizes::new();
    for (pack, parts) in packs {
        let rows = stored.remove(&pack).unwrap_or_default();
        sizes.insert(pack.clone(), (rows.len(), rows.iter().map(|row| row.recorded_at).max()));
        for row in rows {
            let session = part_at(parts, row.said_at).map_or(pack.clone(), |part| part.id.as_str().into());
            let logs = places.iter().filter_map(|place| ledger.session(*place, &session));
            let dated = logs.flat_map(|log| &log.retimed).rfind(|(mark, _)| *mark == row.mark());
            let said_at = dated.map_or(row.said_at, |(_, time)| *time);
            let rows = stored.entry(session.clone()).or_default();
            let at = rows.partition_point(|other| other.said_at <= said_at);
            rows.insert(at, StoredRow { session, said_at, ..row });
        }
    }
    sizes
}
