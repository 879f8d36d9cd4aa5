//! ChatGPT's `conversations.json`: one list on one line, escaped to ASCII, with searches and regenerated replies.

use std::io::{self, Write};

use crate::Truth;
use crate::prose::{Prose, escape_to_ascii};

/// 2025-01-01, in seconds.
const OLDEST: f64 = 1_735_689_600.0;

/// One turn is about 9 KB.
pub fn write(turns: usize, prose: &mut Prose, out: &mut impl Write) -> io::Result<Truth> {
    let (mut conversations, mut left) = (0, turns);
    out.write_all(b"[")?;
    while left > 0 {
        let turns = prose.rng.usize(1..16).min(left);
        left -= turns;
        prose.next_speaker();
        let chat = chat(turns, OLDEST + conversations as f64 * 3600.0, prose);
        write!(out, "{}{}", if conversations == 0 { "" } else { ", " }, escape_to_ascii(&chat))?;
        conversations += 1;
    }
    out.write_all(b"]")?;
    Ok(Truth { records: conversations, conversations, messages: 2 * turns, bytes: 0 })
}

struct Node {
    id: String,
    parent: Option<usize>,
    children: Vec<usize>,
    message: String,
}

fn chat(turns: usize, start: f64, prose: &mut Prose) -> String {
    let mut nodes =
        vec![Node { id: prose.uuid(), parent: None, children: Vec::new(), message: "null".into() }];
    let mut add = |prose: &mut Prose, parent: usize, role: &str, recipient: &str, text: &str, more: &str| {
        let (id, at) = (prose.uuid(), nodes.len());
        let time = start + at as f64 * 7.314_159;
        let message = format!(
            r#"{{"id": "{id}", "author": {{"role": "{role}", "name": null, "metadata": {{}}}}, "create_time": {time}, "update_time": null, "content": {{"content_type": "text", "parts": ["{text}"]}}, "status": "finished_successfully", "end_turn": null, "weight": 1.0, "metadata": {{{more}"request_id": "{id}", "message_type": null, "model_slug": "gpt-4o", "timestamp_": "absolute"}}, "recipient": "{recipient}", "channel": null}}"#
        );
        nodes[parent].children.push(at);
        nodes.push(Node { id, parent: Some(parent), children: Vec::new(), message });
        at
    };
    let mut last = add(prose, 0, "system", "all", "", r#""is_visually_hidden_from_conversation": true, "#);
    for _ in 0..turns {
        let question = prose.text(20..400);
        last = add(prose, last, "user", "all", &question, "");
        let mut citation = "";
        if prose.rng.u8(..4) == 0 {
            let query = prose.text(20..80);
            last = add(prose, last, "assistant", "web", &query, "");
            let results = Vec::from_iter((0..prose.rng.usize(8..40)).map(|index| {
                let (title, snippet) = (prose.text(20..80), prose.text(100..300));
                format!(
                    r#"{{"type": "search_result", "url": "https://example.com/{index}", "title": "{title}", "snippet": "{snippet}", "ref_id": {{"turn_index": 0, "ref_type": "search", "ref_index": {index}}}, "pub_date": null}}"#
                )
            }));
            let groups = format!(r#""search_result_groups": [{{"entries": [{}]}}], "#, results.join(", "));
            last = add(prose, last, "tool", "all", "", &groups);
            citation = " \u{e200}cite\u{e202}turn0search3\u{e201}";
        }
        let asked = last;
        for _ in 0..1 + usize::from(prose.rng.u8(..10) == 0) {
            let reply = prose.text(200..3000) + citation;
            last = add(prose, asked, "assistant", "all", &reply, r#""finish_details": {"type": "stop"}, "#);
        }
    }
    let quoted = |at: &usize| format!(r#""{}""#, nodes[*at].id);
    let mapping = Vec::from_iter(nodes.iter().map(|Node { id, parent, children, message }| {
        let parent = parent.as_ref().map_or("null".into(), quoted);
        let children = Vec::from_iter(children.iter().map(quoted)).join(", ");
        format!(
            r#""{id}": {{"id": "{id}", "message": {message}, "parent": {parent}, "children": [{children}]}}"#
        )
    }));
    let (id, title) = (prose.uuid(), prose.text(10..40));
    format!(
        r#"{{"title": "{title}", "create_time": {start}, "update_time": {start}, "mapping": {{{}}}, "moderation_results": [], "current_node": {}, "conversation_id": "{id}", "is_archived": false, "id": "{id}"}}"#,
        mapping.join(", "),
        quoted(&last)
    )
}
