//! The messages of one conversation so far, and where a resent history fits into them.
//!
//! Edits and regenerations make them a tree. What is written is every message in the tree, in the order in
//! which it was said.

use foldhash::HashMap;
use memferry_base::time::Millis;

use crate::extract::{TextId, Texts};
use crate::formats::Place;

/// A text at least this long is taken to be the same message wherever it is seen again.
pub const DISTINCTIVE_BYTES: usize = 40;

#[derive(Clone, Copy)]
pub struct Spoken {
    pub text: TextId,
    /// So many bytes at its start were written before, as a message of their own.
    pub repeated: u32,
    /// None for a message that only a later history revealed, and that has no time of its own.
    pub time: Option<Millis>,
    pub place: Place,
    pub trace: u32,
}

pub struct Node {
    pub spoken: Spoken,
    /// What it is matched by: its text, or the first spelling of that.
    pub key: TextId,
    /// The message that it follows in its branch.
    pub parent: Option<usize>,
    pub newest_child: Option<usize>,
    /// The message that is written before it.
    before: Option<usize>,
}

/// The first `length` messages of a history are known, and the last of them is `node`.
#[derive(Clone, Copy, Default)]
pub struct Fit {
    pub length: usize,
    pub node: Option<usize>,
}

#[derive(Default)]
pub struct Tree {
    pub nodes: Vec<Node>,
    /// The end of the branch that the conversation is on.
    pub tip: Option<usize>,
    last_written: Option<usize>,
    /// Children other than the newest, and under `None` the messages that a history began with.
    branches: HashMap<(Option<usize>, TextId), usize>,
    /// For each text, the newest node with it as its key.
    latest: Vec<Option<u32>>,
}

impl Tree {
    /// Takes time in proportion to the conversation just ended, not to the largest so far.
    pub fn clear(&mut self) {
        self.nodes.drain(..).for_each(|node| self.latest[node.key.index()] = None);
        self.branches.clear();
        self.branches.shrink_to(16);
        (self.tip, self.last_written) = (None, None);
    }

    /// In the order in which they are written.
    pub fn spoken(&self) -> Vec<Spoken> {
        let backwards = std::iter::successors(self.last_written, |&node| self.nodes[node].before);
        let mut spoken = Vec::with_capacity(self.nodes.len());
        spoken.extend(backwards.map(|node| self.nodes[node].spoken));
        spoken.reverse();
        spoken
    }

    pub fn latest(&self, key: TextId) -> Option<usize> {
        self.latest.get(key.index()).copied().flatten().map(|node| node as usize)
    }

    pub fn child(&self, parent: Option<usize>, key: TextId) -> Option<usize> {
        let newest = parent.and_then(|parent| self.nodes[parent].newest_child);
        newest
            .filter(|&child| self.nodes[child].key == key)
            .or_else(|| self.branches.get(&(parent, key)).copied())
    }

    pub fn mark_as_start(&mut self, node: usize) {
        self.branches.insert((None, self.nodes[node].key), node);
    }

    pub fn append(&mut self, parent: Option<usize>, key: TextId, spoken: Spoken) -> usize {
        let node = self.create(parent, key, spoken, self.last_written);
        self.last_written = Some(node);
        node
    }

    /// Puts a message that earlier traces left out between `next` and its parent.
    pub fn insert_before(&mut self, next: usize, key: TextId, spoken: Spoken) {
        let node = self.create(self.nodes[next].parent, key, spoken, self.nodes[next].before);
        self.nodes[node].newest_child = Some(next);
        (self.nodes[next].parent, self.nodes[next].before) = (Some(node), Some(node));
    }

    /// Writes a message that no history will hold.
    pub fn write_aside(&mut self, spoken: Spoken) {
        self.append(None, spoken.text, spoken);
    }

    fn create(&mut self, parent: Option<usize>, key: TextId, spoken: Spoken, before: Option<usize>) -> usize {
        let node = self.nodes.len();
        if let Some(older) = parent.and_then(|parent| self.nodes[parent].newest_child.replace(node)) {
            self.branches.insert((parent, self.nodes[older].key), older);
        }
        if self.latest.len() <= key.index() {
            self.latest.resize(key.index() + 1, None);
        }
        self.latest[key.index()] = Some(node as u32);
        self.nodes.push(Node { spoken, key, parent, newest_child: None, before });
        node
    }

    /// How far a history goes along some branch from its start.
    pub fn fit_from_start(&self, keys: &[TextId]) -> Fit {
        let mut fit = Fit::default();
        while let Some(child) = keys.get(fit.length).and_then(|&key| self.child(fit.node, key)) {
            fit = Fit { length: fit.length + 1, node: Some(child) };
        }
        fit
    }

    /// How far a window goes along the current branch: the fit that ends at the tip, and the longest one.
    pub fn fit_window(&self, keys: &[TextId]) -> (Fit, Fit) {
        let recent = std::iter::successors(self.tip, |&node| self.nodes[node].parent);
        let recent: Vec<usize> = recent.take(2 * keys.len() + 8).collect();
        // Knuth-Morris-Pratt, so that a run of identical messages takes linear time.
        let mut borders = vec![0; keys.len()];
        let advance = |borders: &[usize], mut length: usize, key| {
            while length > 0 && keys.get(length) != Some(&key) {
                length = borders[length - 1];
            }
            length + usize::from(keys[length] == key)
        };
        for at in 1..keys.len() {
            borders[at] = advance(&borders, borders[at - 1], keys[at]);
        }
        let (mut current, mut longest) = (Fit::default(), Fit::default());
        for &node in recent.iter().rev() {
            current =
                Fit { length: advance(&borders, current.length, self.nodes[node].key), node: Some(node) };
            if current.length >= longest.length.max(1) {
                longest = current;
            }
        }
        (current, longest)
    }

    /// The last message of a history that is surely known, when the app has trimmed, summarised or rewritten
    /// what comes before it. Only the first `body` messages can be history.
    pub fn fit_loosely(
        &self,
        keys: &[TextId],
        body: usize,
        exact: Fit,
        last_question: Option<usize>,
        texts: &Texts,
    ) -> Option<Fit> {
        (exact.length..keys.len()).rev().find_map(|at| {
            let node = self.latest(keys[at])?;
            let mut ancestors =
                std::iter::successors(self.nodes[node].parent, |&node| self.nodes[node].parent);
            let reach = if at < body { 3 } else { 1 };
            let follows = at > 0
                && ancestors.by_ref().take(reach).any(|earlier| self.nodes[earlier].key == keys[at - 1]);
            let recent = last_question.is_some_and(|question| node >= question);
            let distinctive = texts[keys[at]].text.len() >= DISTINCTIVE_BYTES;
            let sure = follows || (at < body && (recent || distinctive));
            (sure && Some(node) != exact.node).then_some(Fit { length: at + 1, node: Some(node) })
        })
    }
}
