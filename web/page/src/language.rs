//! The page's two languages. Views read the language without tracking it: the shell draws them again on a switch.

use std::cell::Cell;
use std::fmt;

use memferry_core::{Language, Text};

thread_local! {
    static CURRENT: Cell<Language> = const { Cell::new(Language::En) };
}

/// Formats words in the reader's language, and does not compile without both: `t!("{n} left", "剩余 {n}")`.
macro_rules! t {
    ($en:literal, $zh:literal $(,)?) => {{
        const { assert!(!$en.is_empty() && !$zh.is_empty(), "a translation is missing") };
        $crate::language::pick(format_args!($en), format_args!($zh))
    }};
}

pub fn current() -> Language {
    CURRENT.get()
}

pub fn set(language: Language) {
    CURRENT.set(language);
}

pub fn tag(language: Language) -> &'static str {
    match language {
        Language::En => "en",
        Language::Zh => "zh-CN",
    }
}

pub fn from_tag(tag: &str) -> Language {
    if tag.starts_with("zh") { Language::Zh } else { Language::En }
}

/// A sentence from the core, in the reader's language.
pub fn said(text: &Text) -> String {
    match current() {
        Language::En => text.en.clone(),
        // The core sets a setting's name off with spaces, which a label in Chinese quotation marks does without.
        Language::Zh => text.zh.replace(" “", "“").replace("” ", "”"),
    }
}

pub fn pick(en: fmt::Arguments<'_>, zh: fmt::Arguments<'_>) -> String {
    fmt::format(match current() {
        Language::En => en,
        Language::Zh => zh,
    })
}
