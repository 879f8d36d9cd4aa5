//! What someone typed, as the terms that it finds.

use std::ops::Range;

use super::words::{SHORTEST_STEM, Shape, for_each_term, stem};

/// A longer search is cut, since each clause costs a pass over every index.
const MOST_CLAUSES: usize = 64;
/// Fewer letters than this begin too many words.
const SHORTEST_PREFIX: usize = 3;
/// What a word counts for that only begins with what was typed.
const PREFIX_WEIGHT: f32 = 0.4;

/// A text matches if it meets any clause, and meets a clause if it has all of its terms. So "iphone15" is two clauses:
/// that word, and "iphone" with "15".
#[derive(Clone, Default, PartialEq)]
pub struct Search {
    pub(super) clauses: Vec<Vec<Term>>,
}

#[derive(Clone, PartialEq)]
pub(super) enum Term {
    Word(String),
    /// One or two characters of a script without spaces.
    Characters(String),
}

impl Search {
    pub fn new(typed: &str) -> Self {
        let (mut all, mut after_part) = (Vec::<Vec<Term>>::new(), false);
        for_each_term(typed, |text, shape, _| {
            match (shape, all.last_mut()) {
                (Shape::Part, Some(parts)) if after_part => parts.push(Term::Word(text.to_owned())),
                (Shape::Word | Shape::Part, _) => all.push(vec![Term::Word(text.to_owned())]),
                (Shape::Pair | Shape::Lone, _) => all.push(vec![Term::Characters(text.to_owned())]),
                // Alone, the 京 of 东京 would find 北京.
                (Shape::Last, _) => {}
            }
            after_part = shape == Shape::Part;
        });
        let mut clauses = Vec::new();
        for clause in all {
            if clauses.len() < MOST_CLAUSES && !clauses.contains(&clause) {
                clauses.push(clause);
            }
        }
        Self { clauses }
    }

    /// One that has none, such as "!!!", finds nothing.
    pub fn has_words(&self) -> bool {
        !self.clauses.is_empty()
    }

    pub(super) fn clauses_met(&self, text: &str) -> usize {
        // A bit for each term of each clause.
        let mut found = vec![0u8; self.clauses.len()];
        for_each_term(text, |word, _, _| {
            for (clause, found) in self.clauses.iter().zip(&mut found) {
                clause
                    .iter()
                    .zip(0..)
                    .for_each(|(term, at)| *found |= u8::from(term.weight(word) > 0.0) << at);
            }
        });
        self.clauses
            .iter()
            .zip(found)
            .filter(|(clause, found)| found.count_ones() as usize == clause.len())
            .count()
    }

    /// The bytes of `text` that it finds, in order and apart.
    pub fn marks(&self, text: &str) -> Vec<Range<usize>> {
        let mut marks: Vec<Range<usize>> = Vec::new();
        if !self.has_words() {
            return marks;
        }
        for_each_term(text, |found, _, place| {
            for term in self.clauses.iter().flatten().filter(|term| term.weight(found) > 0.0) {
                let end = match term {
                    Term::Word(_) => place.end,
                    Term::Characters(typed) => place.start + typed.len(),
                };
                match marks.last_mut() {
                    Some(last) if last.end >= place.start => last.end = last.end.max(end),
                    _ => marks.push(place.start..end),
                }
            }
        });
        marks
    }
}

impl Term {
    /// How every term that it finds begins.
    pub fn start(&self) -> &str {
        match self {
            Self::Word(typed) => stem(typed).0,
            Self::Characters(typed) => typed,
        }
    }

    /// Whether it finds more than its own spelling.
    pub fn has_variants(&self) -> bool {
        !matches!(self, Self::Word(typed) if typed.len() < SHORTEST_STEM)
    }

    /// What one use of a text's term counts for: 0 if this does not find it.
    pub fn weight(&self, found: &str) -> f32 {
        match self {
            Self::Characters(typed) if found.starts_with(typed) => 1.0,
            Self::Word(typed) if stem(found) == stem(typed) => 1.0,
            Self::Word(typed) if found.starts_with(typed) && typed.chars().count() >= SHORTEST_PREFIX => {
                PREFIX_WEIGHT
            }
            _ => 0.0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marked<'a>(typed: &str, text: &'a str) -> Vec<&'a str> {
        Search::new(typed).marks(text).into_iter().map(|mark| &text[mark]).collect()
    }

    #[test]
    fn marks_whole_words_and_only_the_characters_that_were_typed() {
        assert_eq!(marked("coff hikes", "Hiking, then COFFEE."), ["Hiking", "COFFEE"]);
        assert_eq!(marked("iphone 东京塔", "用ｉＰｈｏｎｅ15拍东京塔和北京"), ["ｉＰｈｏｎｅ15", "东京塔"]);
        assert_eq!(marked("猫", "猫粮和小猫"), ["猫", "猫"]);
        assert_eq!(marked("İ é", "İ é"), ["İ", "é"]);
        assert!(marked("!!!", "Yes!!!").is_empty());
    }

    #[test]
    fn a_long_search_keeps_its_first_clauses() {
        let filler: String = (100..163).map(|n| format!("{n} ")).collect();
        assert_eq!(marked(&format!("{filler} hello bye"), "hello bye"), ["hello"]);
    }
}
