//! How well the paths that the user gave fit the traces.

use memferry_base::{Text, text};
use serde::{Deserialize, Serialize};

use super::Mapping;
use super::records::Trace;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PathMatches {
    pub traces: usize,
    /// How many of them have something at each of [`Mapping::paths`].
    pub found: [usize; 4],
}

impl PathMatches {
    pub(super) fn count(traces: &[&Trace]) -> Self {
        let found = std::array::from_fn(|part| traces.iter().filter(|trace| trace.has_paths[part]).count());
        Self { traces: traces.len(), found }
    }

    /// One for each path that no trace has, and that is probably mistyped.
    pub fn warnings(self, mapping: &Mapping) -> impl Iterator<Item = Text> {
        let paths = mapping.paths().into_iter().zip(self.found);
        paths.filter_map(move |(path, found)| path.filter(|_| found == 0 && self.traces > 0)).map(|path| {
            text!(
                "No trace has anything at the path {path:?}; check its spelling.",
                "没有任何 trace 在路径 {path:?} 下有内容；请检查拼写。"
            )
        })
    }
}
