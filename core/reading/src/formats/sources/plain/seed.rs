//! Memory Core's seed file: sessions, each a list of rounds of messages.

use memferry_base::text;
use memferry_json::Json;

use super::{THREADS, id_named, read_message};
use crate::formats::{Format, Out, Session};

pub static FORMAT: Format =
    Format { namespace: "memory-core", recognises, read, has_whole_sessions: true, ..Format::DEFAULT };

fn recognises(session: &Json<'_>) -> bool {
    session.get("sessionKey").is_some() && matches!(session.get("conversations"), Some(Json::Array(_)))
}

fn read(session: &Json<'_>, out: &mut Out<'_>) {
    let (Some(key), Some(rounds)) = (id_named(session, THREADS), session.get("conversations")) else {
        return out.problem(text!(
            "A session needs sessionKey and conversations; mend it, or take it out.",
            "每个会话都必须包含 sessionKey 和 conversations；请修正或删除。"
        ));
    };
    out.session(Session { key: &key, ..Session::default() });
    for round in rounds.items() {
        let messages = if let Json::Array(messages) = round { messages } else { std::slice::from_ref(round) };
        messages.iter().for_each(|message| read_message(message, None, out));
    }
}
