//! Words for people, always in both languages.

use derive_more::Display;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum Language {
    #[default]
    En,
    Zh,
}

/// A sentence in English and Simplified Chinese. Build one with [`text!`](crate::text!), which does not
/// compile without both.
#[derive(Clone, Debug, Default, Display, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[display("{en}")]
pub struct Text {
    pub en: String,
    pub zh: String,
}

impl Text {
    pub fn get(&self, language: Language) -> &str {
        match language {
            Language::En => &self.en,
            Language::Zh => &self.zh,
        }
    }
}

/// Formats a [`Text`]: `text!("Line {line} is empty.", "第 {line} 行为空。")`. It can name any
/// [`Setting`](crate::Setting) without importing it.
#[macro_export]
macro_rules! text {
    ($en:literal, $zh:literal $(,)?) => {{
        #[allow(unused_imports)]
        use $crate::Setting::*;
        $crate::Text { en: format!($en), zh: format!($zh) }
    }};
}
