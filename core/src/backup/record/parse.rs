//! Checks one line against the rules, and mends what has only one meaning, such as a name's letter case.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use super::fields::{Fields, text};
use super::rules::{LONGEST_CONTENT, LONGEST_ID, fits, is_uuid, known_strategy, position_of};
use crate::source::read_date;
use crate::time::{self, Millis};
use crate::{Text, text};

const NAMES: [&str; 8] = [
    "content",
    "strategy_type",
    "actor_id",
    "assistant_id",
    "session_id",
    "extraction_meta",
    "created_at",
    "updated_at",
];

/// A memory that AgentArts would accept. An empty optional field is `None`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record<'a> {
    pub strategy_type: Cow<'a, str>,
    pub content: Cow<'a, str>,
    pub actor_id: Option<Cow<'a, str>>,
    pub assistant_id: Option<Cow<'a, str>>,
    pub session_id: Option<Cow<'a, str>>,
    pub created_at: Option<Millis>,
    /// Why `created_at` could not be read, though it is there.
    pub date_problem: Option<Box<Text>>,
    /// The whole record as one line, with every other field that it came with.
    pub json: Cow<'a, str>,
}

/// A field that has a rule: its name, where it stands in the line, and its JSON.
#[derive(Clone, Copy)]
struct Field<'a> {
    name: &'static str,
    at: usize,
    json: &'a str,
}

struct Mender<'a> {
    fields: Fields<'a>,
    mended: bool,
}

impl<'a> Record<'a> {
    pub fn into_owned(self) -> Record<'static> {
        let own = |text: Cow<'_, str>| Cow::Owned(text.into_owned());
        Record {
            strategy_type: own(self.strategy_type),
            content: own(self.content),
            actor_id: self.actor_id.map(own),
            assistant_id: self.assistant_id.map(own),
            session_id: self.session_id.map(own),
            created_at: self.created_at,
            date_problem: self.date_problem,
            json: own(self.json),
        }
    }

    /// Its line, with another strategy type and all else as it is.
    pub(crate) fn json_with_type(&self, strategy_type: &str) -> String {
        let mut fields: Fields<'_> = serde_json::from_str(&self.json).expect("it was parsed before");
        for (_, value) in fields.0.iter_mut().filter(|(name, _)| name == "strategy_type") {
            *value = Cow::Owned(to_raw_value(strategy_type).expect("any text is JSON"));
        }
        serde_json::to_string(&fields).expect("a record has only text keys")
    }

    /// Whether its `updated_at` is given, and is the moment of its creation.
    pub(crate) fn was_updated_when_created(&self) -> bool {
        #[derive(Deserialize)]
        struct Dated {
            updated_at: String,
        }
        self.created_at.is_some()
            && self.json.contains("updated_at")
            && serde_json::from_str(&self.json)
                .is_ok_and(|Dated { updated_at }| time::parse(&updated_at) == self.created_at)
    }

    /// The error says what is wrong with the line. A line that needs no mending is kept byte for byte.
    pub fn parse(json: &'a str) -> Result<Self, Text> {
        let fields = serde_json::from_str(json).map_err(not_an_object)?;
        let mut line = Mender { fields, mended: false };
        let [content, strategy_type, actor_id, assistant_id, session_id, meta, created_at, updated_at] =
            line.ruled_fields()?;

        let content = required("content", content)?;
        if !fits(&content, LONGEST_CONTENT) {
            return Err(text!(
                "content is longer than {LONGEST_CONTENT} characters; split it into several records.",
                "content 超过 {LONGEST_CONTENT} 个字符；请把它拆成多条记录。"
            ));
        }
        line.meta(meta)?;
        line.time(updated_at.filter(|field| !is_iso(field.json)));
        let created_at = line.time(created_at).transpose();
        Ok(Self {
            content,
            strategy_type: line.strategy_type(strategy_type)?,
            actor_id: line.id(actor_id)?,
            assistant_id: line.id(assistant_id)?,
            session_id: line.session_id(session_id)?,
            created_at: created_at.as_ref().ok().copied().flatten(),
            date_problem: created_at.err().map(Box::new),
            json: match line.mended {
                true => Cow::Owned(serde_json::to_string(&line.fields).map_err(not_an_object)?),
                false => Cow::Borrowed(json),
            },
        })
    }
}

impl<'a> Mender<'a> {
    /// In the order of [`NAMES`]. Null and the empty string count as absent.
    fn ruled_fields(&mut self) -> Result<[Option<Field<'a>>; 8], Text> {
        let mut found = [None; NAMES.len()];
        let mut respelled = Vec::new();
        for (at, (spelling, value)) in self.fields.0.iter().enumerate() {
            let (Some(which), Cow::Borrowed(value)) = (position_of(spelling, &NAMES), value) else {
                continue;
            };
            let field = Field { name: NAMES[which], at, json: value.get() };
            if field.name != spelling {
                respelled.push((which, field));
            } else if found[which].replace(field).is_some() {
                let name = field.name;
                return Err(text!("{name} is given twice; keep one.", "{name} 出现了两次；请只保留一个。"));
            }
        }
        // Beside the real name, another spelling is just one more field to keep.
        for (which, field) in respelled {
            if found[which].is_none() {
                found[which] = Some(field);
                self.fields.0[field.at].0 = Cow::Borrowed(field.name);
                self.mended = true;
            }
        }
        Ok(found.map(|field| field.filter(|field| !matches!(field.json, "null" | "\"\""))))
    }

    fn mend(&mut self, field: Field<'_>, value: &(impl Serialize + ?Sized)) {
        if let Ok(value) = to_raw_value(value) {
            self.fields.0[field.at].1 = Cow::Owned(value);
            self.mended = true;
        }
    }

    fn strategy_type(&mut self, field: Option<Field<'a>>) -> Result<Cow<'a, str>, Text> {
        let given = required("strategy_type", field)?;
        match (known_strategy(&given), field) {
            (Some(known), Some(field)) if known != given => {
                self.mend(field, known);
                Ok(Cow::Borrowed(known))
            }
            _ => Ok(given),
        }
    }

    fn id(&mut self, field: Option<Field<'a>>) -> Result<Option<Cow<'a, str>>, Text> {
        let Some(field @ Field { name, json, .. }) = field else { return Ok(None) };
        let id = if json.bytes().all(|byte| byte.is_ascii_digit()) {
            self.mend(field, json);
            Cow::Borrowed(json)
        } else {
            string(field)?
        };
        if !fits(&id, LONGEST_ID) {
            return Err(text!(
                "{name} is longer than {LONGEST_ID} characters; shorten it.",
                "{name} 超过 {LONGEST_ID} 个字符；请缩短它。"
            ));
        }
        Ok(Some(id).filter(|id| !id.trim().is_empty()))
    }

    fn session_id(&mut self, field: Option<Field<'a>>) -> Result<Option<Cow<'a, str>>, Text> {
        let Some(field) = field else { return Ok(None) };
        let Some(id) = text(field.json).filter(|id| is_uuid(id.trim())) else {
            return Err(text!(
                "session_id is not a UUID; give one, or leave it empty.",
                "session_id 不是 UUID；请填写 UUID，或留空。"
            ));
        };
        if id.len() == id.trim().len() && !id.bytes().any(|byte| byte.is_ascii_uppercase()) {
            return Ok(Some(id));
        }
        let id = id.trim().to_ascii_lowercase();
        self.mend(field, &id);
        Ok(Some(Cow::Owned(id)))
    }

    fn meta(&mut self, field: Option<Field<'a>>) -> Result<(), Text> {
        let Some(field) = field.filter(|field| !field.json.starts_with('{')) else { return Ok(()) };
        // Tables and some SDKs hold an object as the text of its JSON.
        let quoted = text(field.json).unwrap_or_default();
        match serde_json::from_str::<&RawValue>(&quoted) {
            Ok(object) if object.get().starts_with('{') => {
                let one_line = RawValue::from_string(object.get().replace(['\n', '\r'], " "));
                self.mend(field, &one_line.map_err(not_an_object)?);
                Ok(())
            }
            _ => Err(text!(
                "extraction_meta is not a JSON object; make it one, or remove it.",
                "extraction_meta 不是 JSON 对象；请改成对象，或删除它。"
            )),
        }
    }

    /// AgentArts' import ignores the times, so one that cannot be read is left as it is.
    fn time(&mut self, field: Option<Field<'a>>) -> Option<Result<Millis, Text>> {
        let field = field?;
        let spelling = text(field.json).unwrap_or(Cow::Borrowed(field.json));
        if spelling.as_bytes().get(10) == Some(&b'T')
            && let Some(instant) = time::Written::parse(&spelling)
            && instant.has_offset
        {
            return Some(Ok(instant.millis()));
        }
        let millis = read_date(&spelling).map_err(crate::Error::into_message);
        Some(millis.inspect(|millis| self.mend(field, &time::format(*millis))))
    }
}

/// By its shape alone, for a time that is only to be respelled.
fn is_iso(json: &str) -> bool {
    json.as_bytes().get(11) == Some(&b'T') && (json.ends_with("Z\"") || json.contains('+'))
}

fn string(Field { name, json, .. }: Field<'_>) -> Result<Cow<'_, str>, Text> {
    text(json).ok_or_else(|| match json.starts_with('"') {
        true => text!(
            "{name} holds half of a character, as text that was cut does; remove it.",
            "{name} 含有不完整的字符（文本可能被截断）；请删除该字符。"
        ),
        false => text!("{name} is not a string; put it in quotes.", "{name} 不是字符串；请加上引号。"),
    })
}

fn required<'a>(name: &str, field: Option<Field<'a>>) -> Result<Cow<'a, str>, Text> {
    let is_blank = |value: &str| value.chars().all(|letter| letter.is_whitespace() || letter == '\0');
    let value = field.map(string).transpose()?.filter(|value| !is_blank(value));
    value.ok_or_else(|| text!("{name} is missing or empty; fill it in.", "缺少 {name} 或其值为空；请补上。"))
}

fn not_an_object(cause: serde_json::Error) -> Text {
    let column = cause.column();
    if cause.is_eof() {
        text!(
            "The JSON is cut short; put the whole record on one line.",
            "JSON 不完整；请把整条记录写在一行。"
        )
    } else if cause.is_data() {
        text!("This is not a JSON object; write one record a line.", "这不是 JSON 对象；请每行写一条记录。")
    } else {
        text!("The JSON is broken at column {column}; mend it.", "JSON 在第 {column} 列有误；请修正。")
    }
}
