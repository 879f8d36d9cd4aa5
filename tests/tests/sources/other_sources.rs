//! Sources that are neither Opik nor its exports.

use async_trait::async_trait;
use memferry_core::Result;
use memferry_core::conversation::{Conversation, session_id};
use memferry_core::json::Json;
use memferry_core::source::{Place, Record, RecordKind};
use memferry_core::sources::{Cursor, Files, Intake, Source, Transcripts};

use crate::support::*;

/// Yields one trace, and then these transcripts.
struct Diary(Vec<Conversation>);

#[async_trait(?Send)]
impl Source for Diary {
    fn label(&self) -> String {
        "a diary".into()
    }

    fn namespace(&self) -> &str {
        "diary"
    }

    fn cursor_key(&self) -> Option<Vec<String>> {
        Some(Vec::new())
    }

    async fn read(&self, _: Option<&Cursor>, intake: &mut Intake<'_>) -> Result<Option<Cursor>> {
        let text = trace(0).to_string();
        let json = Json::parse(&text).unwrap();
        intake.add_record(&Record {
            kind: RecordKind::Trace,
            json,
            place: Place::default(),
            namespace: None,
        });
        self.0.iter().for_each(|conversation| intake.add_transcript(conversation.clone()));
        Ok(Some(Cursor("page 2".into())))
    }

    async fn reread(&self, _: Place, _: &str) -> Result<Option<String>> {
        Ok(None)
    }
}

#[tokio::test]
async fn a_source_names_its_own_sessions() {
    let ready = read_file(trace(1).to_string()).await.unwrap().preview.conversations.remove(0);
    let loaded = read(&Diary(vec![Conversation { session_id: String::new(), ..ready }])).await.unwrap();
    assert_eq!(words(&loaded), [["问题 0", "answer 0"], ["问题 1", "answer 1"]]);
    for (conversation, thread) in loaded.preview.conversations.iter().zip(["thread-0", "thread-1"]) {
        assert_eq!(conversation.session_id, session_id("diary", PROJECT, thread));
        assert_eq!(conversation.namespace(), "diary");
    }
    assert_eq!((loaded.preview.traces.len(), loaded.cursor), (2, Some(Cursor("page 2".into()))));
}

#[tokio::test]
async fn saved_conversations_come_back_unchanged_and_damage_is_reported() {
    let saved = read(&Files::sample()).await.unwrap().preview.conversations;
    let lines: String = saved.iter().map(|one| serde_json::to_string(one).unwrap() + "\n").collect();
    let loaded = read(&Transcripts(file("saved.jsonl", lines + "{}\n{\"messages\":"))).await.unwrap();
    assert_eq!(loaded.preview.conversations, saved);
    assert_eq!(loaded.problems.count, 2);
    assert_eq!(loaded.problems.listed[0].line, Some(saved.len() as u64 + 1));
}
