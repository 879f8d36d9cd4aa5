//! The files that come with an export, and are skipped unread.

use std::rc::Rc;

use foldhash::HashSet;
use memferry_base::ports::Input;

const MEDIA: &[&str] = &[
    "png", "jpg", "jpeg", "gif", "webp", "heic", "avif", "bmp", "svg", "ico", "wav", "mp3", "m4a", "ogg",
    "opus", "aac", "flac", "mp4", "mov", "webm", "mkv", "pdf", "dat", "docx", "pptx",
];

/// How the names end of what apps keep beside their logs and chats.
const SIDE_FILES: &[&str] = &[
    "conversation_asset_file_names.json",
    "sessions-index.json",
    ".meta.json",
    ".trajectory.jsonl",
    ".trajectory-path.json",
];

pub fn is_media(name: &str) -> bool {
    name.rsplit_once('.')
        .is_some_and(|(_, ending)| MEDIA.iter().any(|media| media.eq_ignore_ascii_case(ending)))
}

/// Tells media, and what people uploaded to a chat or tools gave an agent, which may be anything, even JSON or CSV. A file that is given
/// alone is always read, so that its refusal can say what it is.
pub fn is_companion(inputs: &[Rc<dyn Input>]) -> impl Fn(&str) -> bool + use<> {
    let folders_with = |files: &[&str]| -> HashSet<String> {
        let names = inputs.iter().map(|input| input.name());
        names
            .filter_map(|name| files.iter().find_map(|file| name.strip_suffix(file)))
            .map(str::to_owned)
            .collect()
    };
    let opik_projects = folders_with(&["project.json"]);
    let chat_exports = folders_with(&["conversations.json", "conversations-000.json"]);
    let sessions = folders_with(&[".jsonl"]);
    let is_alone = inputs.len() == 1;
    move |name| {
        let starts_in = |folders: &HashSet<String>, start: &str| {
            name.match_indices(start).any(|(at, _)| folders.contains(&name[..at]))
        };
        let is_attachment =
            ["attachments/", "attachments\\"].iter().any(|start| starts_in(&opik_projects, start));
        let is_upload = ["file-", "file_", "chat.html"].iter().any(|start| starts_in(&chat_exports, start));
        let is_tool_result =
            ["/tool-results/", "\\tool-results\\"].iter().any(|start| starts_in(&sessions, start));
        let is_side_file = SIDE_FILES.iter().any(|ending| name.ends_with(ending));
        !is_alone && (is_media(name) || is_attachment || is_upload || is_tool_result || is_side_file)
    }
}
