//! The BM25 ranking function.

const SATURATION: f32 = 1.2;
const LENGTH_WEIGHT: f32 = 0.75;

/// Scores the documents of one collection. Lengths are counted in terms.
pub struct Bm25 {
    documents: f32,
    usual_length: f32,
}

impl Bm25 {
    pub fn new(documents: usize, total_length: u64) -> Self {
        Self { documents: documents as f32, usual_length: total_length as f32 / documents as f32 }
    }

    /// The weight of a term that so many documents hold.
    pub fn rarity(&self, holders: usize) -> f32 {
        ((self.documents + 1.0) / (holders as f32 + 0.5)).ln()
    }

    /// What a term adds to the score of a document that holds it so many times.
    pub fn score(&self, rarity: f32, times: u32, length: u32) -> f32 {
        let damping = SATURATION * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * length as f32 / self.usual_length);
        rarity * times as f32 * (SATURATION + 1.0) / (times as f32 + damping)
    }
}
