//! An export's `user.json`. It also holds an e-mail address or a phone number, so only the id is taken.

use memferry_json::Json;

use crate::formats::{Log, Message, Out};

const ACCOUNT: &str = "account";

pub fn note(id: Option<&str>, out: &mut Out<'_>) {
    out.message(&Json::Null, Message { mark: ACCOUNT, note: id, ..Message::default() });
}

/// Chats belong to the account in their folder, or else in the nearest one above, if there is just one.
pub fn name_owners(logs: &mut [Log]) {
    let mut accounts = Vec::new();
    for log in logs.iter_mut() {
        let folder = &log.name[..log.name.rfind(['/', '\\']).map_or(0, |at| at + 1)];
        let found = log.entries.extract_if(.., |entry| entry.mark == ACCOUNT);
        accounts.extend(found.filter_map(|entry| Some((folder.to_owned(), entry.note?))));
    }
    for log in logs {
        let above = || accounts.iter().filter(|(folder, _)| log.name.starts_with(folder));
        let Some((nearest, id)) = above().max_by_key(|(folder, _)| folder.len()) else { continue };
        if above().all(|(folder, other)| folder != nearest || other == id) {
            log.change_sessions(|session| session.person = Some(id.clone()));
        }
    }
}
