//! A list of sessions from their rows, since no store lists them, ranked by BM25 when there is a search.

use std::collections::HashMap;

use memferry_core::memory::for_each_term;
use memferry_core::time::Millis;
use memferry_web_protocol::SessionRow;

use crate::preview::shorten;

const TITLE_CHARACTERS: usize = 120;
const CHARACTERS_BEFORE_MATCH: usize = 24;
const MOST_TERMS: usize = 32;
const SATURATION: f32 = 1.2;
const LENGTH_WEIGHT: f32 = 0.75;

pub struct Listing {
    terms: Vec<String>,
    sessions: HashMap<String, Session>,
}

#[derive(Default)]
struct Session {
    messages: usize,
    last: Millis,
    title: String,
    /// Of the row that gave the title: how many of the terms it has, and how early it is.
    title_merit: Option<(u32, Millis)>,
    length: u32,
    /// Of each term. Empty if it has none of them.
    uses: Vec<u32>,
}

impl Listing {
    pub fn new(search: &str) -> Self {
        let mut terms = Vec::new();
        for_each_term(search, |term| {
            if terms.len() < MOST_TERMS && !terms.iter().any(|known| known == term) {
                terms.push(term.to_owned());
            }
        });
        Self { terms, sessions: HashMap::new() }
    }

    pub fn add(&mut self, session_id: String, text: &str, time: Millis) {
        let session = self.sessions.entry(session_id).or_default();
        session.messages += 1;
        session.last = session.last.max(time);
        let mut found = 0u32;
        if !self.terms.is_empty() {
            for_each_term(text, |term| {
                session.length += 1;
                if let Some(at) = self.terms.iter().position(|wanted| wanted == term) {
                    session.uses.resize(self.terms.len(), 0);
                    session.uses[at] += 1;
                    found |= 1 << at;
                }
            });
        }
        let merit = Some((found.count_ones(), -time));
        if merit > session.title_merit && (found != 0 || self.terms.is_empty()) {
            session.title_merit = merit;
            session.title = excerpt(text.trim(), &self.terms);
        }
    }

    pub fn finish(self) -> Vec<SessionRow> {
        let count = self.sessions.len() as f32;
        let usual_length = self.sessions.values().map(|session| session.length as f32).sum::<f32>() / count;
        let rarity = |at: usize| {
            let holders = self.sessions.values().filter(|session| session.uses.get(at) > Some(&0)).count();
            ((count + 1.0) / (holders as f32 + 0.5)).ln()
        };
        let rarities: Vec<f32> = (0..self.terms.len()).map(rarity).collect();
        let found = self.sessions.into_iter().filter(|(_, session)| session.title_merit.is_some());
        let mut ranked: Vec<(f32, SessionRow)> = found
            .map(|(session_id, Session { messages, last, title, length, uses, .. })| {
                let damping =
                    SATURATION * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * length as f32 / usual_length);
                let weigh = |(&uses, rarity): (&u32, &f32)| rarity * uses as f32 / (uses as f32 + damping);
                (
                    uses.iter().zip(&rarities).map(weigh).sum(),
                    SessionRow { session_id, title, messages, last },
                )
            })
            .collect();
        ranked.sort_by(|(a_score, a), (b_score, b)| {
            b_score.total_cmp(a_score).then(b.last.cmp(&a.last)).then_with(|| a.session_id.cmp(&b.session_id))
        });
        ranked.into_iter().map(|(_, row)| row).collect()
    }
}

/// Starts shortly before the longest of the terms that the text spells out.
fn excerpt(text: &str, terms: &[String]) -> String {
    if terms.is_empty() {
        return shorten(text, TITLE_CHARACTERS);
    }
    let lower = text.to_ascii_lowercase();
    let matches = terms.iter().rev().filter_map(|term| Some((term.len(), lower.find(term.as_str())?)));
    let at = matches.max_by_key(|(length, _)| *length).map_or(0, |(_, at)| at);
    match text[..at].char_indices().nth_back(CHARACTERS_BEFORE_MATCH) {
        Some((start, _)) if start > 0 => format!("…{}", shorten(&text[start..], TITLE_CHARACTERS)),
        _ => shorten(text, TITLE_CHARACTERS),
    }
}
