//! Feedback scores, and the rules that compare them.

use std::cmp::Ordering::{self, Equal, Greater, Less};
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use memferry_base::{Error, error};
use memferry_json::Json;
use serde::{Deserialize, Serialize};

/// The longer signs come first, since they begin with the shorter.
const SIGNS: [(&str, &[Ordering]); 7] = [
    ("<=", &[Less, Equal]),
    (">=", &[Greater, Equal]),
    ("!=", &[Less, Greater]),
    ("==", &[Equal]),
    ("<", &[Less]),
    (">", &[Greater]),
    ("=", &[Equal]),
];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Score {
    pub name: Arc<str>,
    /// A number, or the name of a category.
    pub value: Arc<str>,
}

/// Written as a score's name, a sign and a value: `correctness < 0.5` or `verdict = wrong`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct ScoreRule {
    name: String,
    /// An index into [`SIGNS`].
    sign: usize,
    value: String,
}

/// Those of a trace and of its spans. The API lists them, and a table has a column for each name.
pub fn scores_of(trace: &Json<'_>) -> Vec<Score> {
    let mut scores = Vec::new();
    for all in ["feedback_scores", "span_feedback_scores"].into_iter().filter_map(|key| trace.get(key)) {
        let listed = all.items().iter().filter_map(|score| Some((score.text("name")?, score)));
        for (name, score) in listed.chain(all.fields()) {
            let category = score.get("category_name").or(score.get("categoryName"));
            let values = [score.get("value").unwrap_or(score)].into_iter().chain(category);
            scores.extend(values.filter_map(text_of).map(|value| Score { name: name.into(), value }));
        }
    }
    scores
}

fn text_of(value: &Json<'_>) -> Option<Arc<str>> {
    match value {
        Json::Number(number) => Some(number.to_string().into()),
        Json::Bool(yes) => Some(yes.to_string().into()),
        // Opik's table shows a dash where a trace has no such score.
        _ => value.as_str().map(str::trim).filter(|text| !matches!(*text, "" | "-")).map(Arc::from),
    }
}

/// A spreadsheet may write a decimal comma, and a thumb is logged as a flag.
fn number(text: &str) -> Option<f64> {
    let flag = ["false", "true"].iter().position(|flag| flag.eq_ignore_ascii_case(text));
    flag.map(|flag| flag as f64).or_else(|| text.replace(',', ".").parse().ok()).filter(|it| it.is_finite())
}

impl ScoreRule {
    /// A table's header may have been respelled: `User feedback` as `user_feedback`.
    pub(super) fn is_about(&self, score: &Score) -> bool {
        let letters = |name| str::chars(name).filter(|it| it.is_alphanumeric()).flat_map(char::to_lowercase);
        letters(&self.name).eq(letters(&score.name))
    }

    pub(super) fn is_met_by(&self, score: &Score) -> bool {
        let order = || match (number(&score.value), number(&self.value)) {
            (Some(given), Some(limit)) => given.partial_cmp(&limit),
            (None, None) => Some(score.value.to_lowercase().cmp(&self.value.to_lowercase())),
            _ => None,
        };
        self.is_about(score) && order().is_some_and(|order| SIGNS[self.sign].1.contains(&order))
    }
}

impl FromStr for ScoreRule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let rule = SIGNS.iter().enumerate().find_map(|(sign, (spelled, _))| {
            let (name, value) = text.split_once(spelled)?;
            Some(Self { name: name.trim().to_owned(), sign, value: value.trim().to_owned() })
        });
        let is_whole = |Self { name, sign, value }: &Self| {
            [name, value].iter().all(|part| !part.is_empty() && !part.contains(['<', '>', '=']))
                && (number(value).is_some() || !SIGNS[*sign].0.contains(['<', '>']))
        };
        rule.filter(is_whole).ok_or_else(|| {
            error!(
                Usage,
                "{text:?} is not a rule for a score; write its name, a sign and a value, as in \"correctness < 0.5\" or \"verdict = wrong\".",
                "{text:?} 不是评分规则；请依次写出评分名称、比较符和数值，例如 \"correctness < 0.5\" 或 \"verdict = wrong\"。"
            )
        })
    }
}

impl fmt::Display for ScoreRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", self.name, SIGNS[self.sign].0, self.value)
    }
}

impl TryFrom<String> for ScoreRule {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl From<ScoreRule> for String {
    fn from(rule: ScoreRule) -> Self {
        rule.to_string()
    }
}
