//! The BM25 ranking function.

use super::index::Index;
use super::query::Search;

const SATURATION: f32 = 1.2;
const LENGTH_WEIGHT: f32 = 0.75;

/// Scores documents, each of which is one or more texts of some indexes.
pub(crate) struct Tally<'a> {
    search: &'a Search,
    /// Of each document, in terms.
    lengths: Vec<u32>,
    /// For each clause, the documents that meet it and how often. One may come several times.
    uses: Vec<Vec<(u32, f32)>>,
}

impl<'a> Tally<'a> {
    pub fn new(search: &'a Search) -> Self {
        Self { search, lengths: Vec::new(), uses: vec![Vec::new(); search.clauses.len()] }
    }

    /// `texts` pairs a text's number with its document's. Gives how many clauses each of them meets.
    pub fn add(&mut self, index: &Index<'_>, texts: &[(usize, usize)]) -> Vec<u8> {
        for &(text, document) in texts {
            if document >= self.lengths.len() {
                self.lengths.resize(document + 1, 0);
            }
            self.lengths[document] += index.length(text);
        }
        let mut met = vec![0; texts.len()];
        for (clause, uses) in self.search.clauses.iter().zip(&mut self.uses) {
            let frequencies = index.frequencies(clause);
            for (&(text, document), met) in texts.iter().zip(&mut met) {
                if let Some(&frequency) = frequencies.get(text).filter(|frequency| **frequency > 0.0) {
                    uses.push((document as u32, frequency));
                    *met += 1;
                }
            }
        }
        met
    }

    /// For each document: 0 if it meets no clause, and 1 if it is of the usual length and meets each once. So scores of
    /// different searches compare, and a document that shares only common words with the search scores little.
    pub fn scores(self) -> Vec<f32> {
        let documents = self.lengths.len();
        let usual_length =
            self.lengths.iter().map(|length| u64::from(*length)).sum::<u64>() as f32 / documents as f32;
        let (mut scores, mut frequencies, mut whole) = (vec![0.0; documents], vec![0.0; documents], 0.0);
        for uses in &self.uses {
            let mut holders = Vec::new();
            for &(document, frequency) in uses {
                if frequencies[document as usize] == 0.0 {
                    holders.push(document as usize);
                }
                frequencies[document as usize] += frequency;
            }
            let rarity = ((documents as f32 + 1.0) / (holders.len().max(1) as f32 + 0.5)).ln();
            whole += rarity;
            for document in holders {
                let frequency = std::mem::take(&mut frequencies[document]);
                let length = self.lengths[document] as f32 / usual_length;
                let damping = SATURATION * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * length);
                scores[document] += rarity * frequency * (SATURATION + 1.0) / (frequency + damping);
            }
        }
        scores.iter_mut().filter(|score| **score > 0.0).for_each(|score| *score /= whole);
        scores
    }
}
