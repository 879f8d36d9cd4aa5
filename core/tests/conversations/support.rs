//! Builds traces and reads conversations back as short strings.

use memferry_core::conversation::{Collector, Conversation, Options, Preview, Role};
use memferry_core::json::Json;
use memferry_core::source::{Place, Record, RecordKind};
use serde_json::Value;

pub fn add(collector: &mut Collector, record: &Value, offset: usize) {
    let kind = match () {
        () if record.get("trace_id").is_some() => RecordKind::Span,
        () if ["start_time", "created_at", "input"].iter().any(|key| record.get(key).is_some()) => {
            RecordKind::Trace
        }
        () => RecordKind::Project,
    };
    let text = record.to_string();
    collector.add(&Record {
        kind,
        json: Json::parse(&text).unwrap(),
        place: Place { offset: offset as u64, ..Place::default() },
    });
}

pub fn collect(records: &[Value], options: &Options) -> Collector {
    let mut collector = Collector::new(options);
    records.iter().enumerate().for_each(|(offset, record)| add(&mut collector, record, offset));
    collector
}

pub fn preview(records: &[Value]) -> Preview {
    collect(records, &Options::default()).finish()
}

/// `u:Hello`, `a:Hi`
pub fn lines(conversation: &Conversation) -> Vec<String> {
    let line = |role, text: &str| format!("{}:{text}", if role == Role::User { 'u' } else { 'a' });
    conversation.messages.iter().map(|message| line(message.role, &message.content)).collect()
}
