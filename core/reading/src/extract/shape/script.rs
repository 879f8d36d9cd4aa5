//! Completion prompts that spell out a whole chat, with a cue before each turn.

use memferry_json::Json;

use super::Reader;
use crate::extract::Role::{self, Assistant, User};

/// What opens a turn, and whose it is. No role means the system.
type Cues = &'static [(&'static str, Option<Role>)];

const PLAIN: Cues =
    &[("System:", None), ("Human:", Some(User)), ("AI:", Some(Assistant)), ("Assistant:", Some(Assistant))];
/// The chat templates of Llama, Qwen, Gemma, Phi and Mistral, whose cues need no line of their own.
const TOKENS: Cues = &[
    ("<|start_header_id|>system<|end_header_id|>", None),
    ("<|start_header_id|>user<|end_header_id|>", Some(User)),
    ("<|start_header_id|>assistant<|end_header_id|>", Some(Assistant)),
    ("<|im_start|>system", None),
    ("<|im_start|>user", Some(User)),
    ("<|im_start|>assistant", Some(Assistant)),
    ("<start_of_turn>user", Some(User)),
    ("<start_of_turn>model", Some(Assistant)),
    ("<|system|>", None),
    ("<|user|>", Some(User)),
    ("<|assistant|>", Some(Assistant)),
    ("<<SYS>>", None),
    ("<</SYS>>", Some(User)),
    ("[INST]", Some(User)),
    ("[/INST]", Some(Assistant)),
];
const TURN_ENDS: [&str; 6] = ["<s>", "</s>", "<|eot_id|>", "<|im_end|>", "<|end|>", "<end_of_turn>"];

/// Returns whether the question is such a prompt.
pub fn read_script(reader: &mut Reader<'_>, node: &Json<'_>) -> bool {
    let only = if let [only] = node.items() { only } else { node };
    let Some(script) = only.as_str().map(str::trim) else { return false };
    let plain =
        script.starts_with("Human: ") || (script.starts_with("System: ") && script.contains("\nHuman: "));
    if !plain
        && !["<|", "<s>", "<bos>", "<start_of_turn>", "[INST]"]
            .iter()
            .any(|opening| script.starts_with(opening))
    {
        return false;
    }
    let cues = if plain { PLAIN } else { TOKENS };
    // A person may paste such a script, but does not end on the model's cue.
    let prompts = cues.iter().any(|(cue, role)| *role == Some(Assistant) && script.ends_with(cue));
    if !prompts && (!plain || std::ptr::eq(only, node)) {
        return false;
    }
    let starts = script.char_indices().map(|(at, _)| at);
    let mut turns = starts
        .filter(|&at| !plain || at == 0 || script[..at].ends_with('\n') || &script[at..] == "Assistant:")
        .filter_map(|at| Some((at, cues.iter().find(|(cue, _)| script[at..].starts_with(cue))?)))
        .peekable();
    while let Some((at, (cue, role))) = turns.next() {
        let end = turns.peek().map_or(script.len(), |(next, _)| *next);
        let text = script.get(at + cue.len()..end).unwrap_or_default();
        let text = TURN_ENDS.iter().fold(text, |text, end| text.trim_end().trim_end_matches(end));
        match role {
            Some(role) => _ = reader.say(*role, text, only),
            None => reader.add_system_prompt("system", text),
        }
    }
    true
}
