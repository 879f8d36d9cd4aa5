//! Numbers, sizes and times as the reader writes them.

use std::cell::OnceCell;

use js_sys::{Array, Date, Function, Intl, JSON};
use memferry_core::Language;
use memferry_core::time::Millis;
use wasm_bindgen::{JsCast, JsValue};

use crate::language;

/// Making an `Intl` formatter costs far more than using one, and a scrolling list uses many.
struct Formats {
    number: Function,
    day: Function,
    moment: Function,
}

thread_local! {
    static FORMATS: [OnceCell<Formats>; 2] = const { [OnceCell::new(), OnceCell::new()] };
}

impl Formats {
    fn new(language: Language) -> Self {
        let locales = Array::of1(&language::tag(language).into());
        let options = |json| JSON::parse(json).unwrap_or_default().unchecked_into();
        let dates = |json| Intl::DateTimeFormat::new(&locales, &options(json)).format();
        Self {
            number: Intl::NumberFormat::new(&locales, &options(r#"{"maximumFractionDigits":1}"#)).format(),
            day: dates(r#"{"dateStyle":"medium"}"#),
            moment: dates(r#"{"dateStyle":"medium","timeStyle":"short"}"#),
        }
    }
}

fn apply(choose: fn(&Formats) -> &Function, value: &JsValue) -> String {
    let language = language::current();
    let text = FORMATS.with(|formats| {
        let formats = formats[language as usize].get_or_init(|| Formats::new(language));
        choose(formats).call1(&JsValue::NULL, value)
    });
    text.ok().and_then(|text| text.as_string()).unwrap_or_default()
}

pub fn decimal(value: f64) -> String {
    apply(|formats| &formats.number, &value.into())
}

/// Either kind of integer that counts arrive as.
pub trait Count: Copy {
    fn wide(self) -> u64;
}

impl Count for u64 {
    fn wide(self) -> u64 {
        self
    }
}

impl Count for usize {
    fn wide(self) -> u64 {
        self as u64
    }
}

pub fn number(value: impl Count) -> String {
    decimal(value.wide() as f64)
}

pub fn day(at: Millis) -> String {
    apply(|formats| &formats.day, &Date::new(&(at as f64).into()))
}

pub fn moment(at: Millis) -> String {
    apply(|formats| &formats.moment, &Date::new(&(at as f64).into()))
}

pub fn bytes(count: u64) -> String {
    let (size, unit) = match count {
        0..1_000_000 => (1e3, "kB"),
        1_000_000..1_000_000_000 => (1e6, "MB"),
        _ => (1e9, "GB"),
    };
    format!("{} {unit}", decimal(count as f64 / size))
}

pub fn duration(seconds: u64) -> String {
    let (hours, minutes) = (seconds / 3600, seconds / 60 % 60);
    match seconds {
        0..60 => t!("{seconds} s", "{seconds} 秒"),
        60..3600 => t!("{minutes} min", "{minutes} 分钟"),
        _ => t!("{hours} h {minutes} min", "{hours} 小时 {minutes} 分钟"),
    }
}

pub fn model_calls(count: impl Count) -> String {
    counted(count.wide(), "model call", "model calls", "次模型调用")
}

fn counted(count: u64, one: &str, many: &str, zh: &str) -> String {
    let (n, noun) = (number(count), if count == 1 { one } else { many });
    t!("{n} {noun}", "{n} {zh}")
}

pub fn traces(count: impl Count) -> String {
    counted(count.wide(), "trace", "traces", "条 Trace")
}

pub fn conversations(count: impl Count) -> String {
    counted(count.wide(), "conversation", "conversations", "段对话")
}

pub fn messages(count: impl Count) -> String {
    counted(count.wide(), "message", "messages", "条消息")
}

pub fn memories(count: impl Count) -> String {
    counted(count.wide(), "memory", "memories", "条记忆")
}

/// Memories and messages together.
pub fn records(count: impl Count) -> String {
    counted(count.wide(), "record", "records", "条记录")
}

pub fn batches(count: impl Count) -> String {
    counted(count.wide(), "batch", "batches", "个批次")
}

/// The first and last moment of a day that was typed into a date field, in the reader's time zone.
pub fn day_bounds(date: &str) -> Option<(Millis, Millis)> {
    let at =
        |time| Some(Date::parse(&format!("{date}T{time}"))).filter(|at| !date.is_empty() && at.is_finite());
    Some((at("00:00:00.000")? as Millis, at("23:59:59.999")? as Millis))
}
