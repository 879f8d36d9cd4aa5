//! What the user can have masked besides credentials.

use std::ops::Range;
use std::str::FromStr;
use std::sync::Arc;

use memferry_base::{Error, error};
use regex_lite::Regex;
use serde::{Deserialize, Serialize};

use super::MASK;

/// Written as `email`, `phone` or a regular expression.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Mask {
    Email,
    Phone,
    Pattern(Pattern),
}

#[derive(Clone, Debug)]
pub struct Pattern(Arc<Regex>);

impl Mask {
    pub fn as_str(&self) -> &str {
        match self {
            Self::Email => "email",
            Self::Phone => "phone",
            Self::Pattern(Pattern(pattern)) => pattern.as_str(),
        }
    }
}

impl Pattern {
    /// What is masked already is passed over, so that a text which is cleaned again stays as it is.
    pub(super) fn find_in(&self, text: &str) -> Vec<Range<usize>> {
        let (mut found, mut start) = (Vec::new(), 0);
        for part in text.split(MASK) {
            let matches = self.0.find_iter(part).filter(|one| !one.is_empty());
            found.extend(matches.map(|one| start + one.start()..start + one.end()));
            start += part.len() + MASK.len();
        }
        found
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_str() == other.0.as_str()
    }
}

impl Eq for Pattern {}

impl FromStr for Mask {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let named = |name: &str| match name.trim().to_ascii_lowercase().trim_end_matches('s') {
            "email" | "e-mail" => Some(Self::Email),
            "phone" => Some(Self::Phone),
            _ => None,
        };
        if let Some(mask) = named(text) {
            return Ok(mask);
        }
        // Read as a pattern, this would mask nothing.
        if text.split(',').all(|name| named(name).is_some()) {
            return Err(error!(
                Usage,
                "{text:?} names several things to mask; give each one by itself.",
                "{text:?} 列出了多项要遮盖的内容；请逐项分别指定。"
            ));
        }
        match Regex::new(text) {
            Ok(pattern) if pattern.is_match("") => Err(error!(
                Usage,
                "The pattern {text:?} also matches where there is no text; give email, phone, or a pattern of at least one character.",
                "模式 {text:?} 也能匹配空文本；请填写 email、phone，或至少匹配一个字符的模式。"
            )),
            Ok(pattern) => Ok(Self::Pattern(Pattern(Arc::new(pattern)))),
            Err(cause) => Err(error!(
                Usage,
                "The pattern {text:?} cannot be read ({cause}); give email, phone or a regular expression.",
                "无法解析模式 {text:?}（{cause}）；请填写 email、phone 或正则表达式。"
            )),
        }
    }
}

impl TryFrom<String> for Mask {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl From<Mask> for String {
    fn from(mask: Mask) -> Self {
        mask.as_str().to_owned()
    }
}
