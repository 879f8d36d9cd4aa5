//! A model's reasoning, where a client or the model's own tokens set it apart from the reply.

use std::ops::Range;

use super::draft::Draft;
use super::labels::has;
use super::search::{between, find, starts_line};
use crate::extract::Reason::{self, Reasoning, ToolTraffic};

/// Each opens a reply, and is closed by the second.
const FENCES: [(&str, &str); 11] = [
    ("◁think▷", "◁/think▷"),
    ("[THINK]", "[/THINK]"),
    ("[think]", "[/think]"),
    ("【思考】", "【/思考】"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|channel|>analysis", "<|channel|>final<|message|>"),
    ("<|channel>thought", "<channel|>"),
    ("```thinking\n", "\n```"),
    ("```thought\n", "\n```"),
    ("Thinking...\n", "...done thinking."),
];
/// Marks that are left round the answer once the thought has gone.
const ANSWER_MARKS: [(&str, &str); 6] = [
    ("<answer>", "</answer>"),
    ("<final_answer>", "</final_answer>"),
    ("<output>", "</output>"),
    ("<|begin_of_solution|>", "<|end_of_solution|>"),
    ("<|START_RESPONSE|>", "<|END_RESPONSE|>"),
    ("", "<|return|>"),
];
const THINKING: &str = "think thinking thought thoughts reasoning reasoned monologue scratchpad reflection denken \
    denkprozess nachdenken nachgedacht gedanken gedankengang razonamiento pensando pensamiento réflexion raisonnement \
    raciocínio ragionamento 思考 思维 推理 생각 추론 размышл рассужд";

/// Whether a tag of this name holds a thought.
pub fn is_thought(name: &str) -> bool {
    has(&name.to_lowercase(), THINKING)
}

pub fn remove(draft: &mut Draft<'_, '_>) {
    let text = draft.text();
    if text.starts_with(['<', '[', '`', '◁', '【', 'T']) {
        let fence = FENCES.iter().find(|(open, _)| text.starts_with(open));
        let end = fence.and_then(|(open, close)| Some(find(text, open.len(), close)? + close.len()));
        draft.cut(end.map(|end| (0..end, Reasoning)));
    }
    draft.cut(quoted(draft.text()));
    if draft.has(b'<') {
        draft.cut(folded(draft.text()));
    }
    if draft.cleaned.removed.contains(Reasoning) {
        let text = draft.text();
        let answer =
            ANSWER_MARKS.iter().find_map(|(open, close)| text.strip_prefix(open)?.strip_suffix(close));
        if let Some(answer) = answer.map(str::to_owned) {
            draft.replace(Reasoning, answer);
        }
    }
}

/// A block quote that opens the reply, under or with one word such as `*Thinking…*`.
fn quoted(text: &str) -> Option<(Range<usize>, Reason)> {
    let (heading, rest) = text.starts_with(['>', '*']).then(|| text.split_once('\n'))??;
    let is_heading = heading.len() < 40 && heading.trim_matches(['>', '*', ' ']).split(' ').count() == 1;
    let lines = rest.trim_start().split_inclusive('\n');
    let length: usize = lines.take_while(|line| line.starts_with('>')).map(str::len).sum();
    let end = text.len() - rest.trim_start().len() + length;
    (is_heading && length > 0 && end < text.len() && is_thought(heading)).then_some((0..end, Reasoning))
}

/// `<details>` that a client folded a thought or a tool call into. One that is part of the answer stays.
fn folded(text: &str) -> Vec<(Range<usize>, Reason)> {
    let (mut cuts, mut words_from) = (Vec::new(), 0);
    let mut leads = true;
    for (range, _) in between(text, "<details", "</details>", Reasoning) {
        leads &= text[words_from..range.start].trim().is_empty();
        words_from = range.end;
        let (tag, inside) = text[range.clone()].split_once('>').unwrap_or_default();
        let kind = ["type=\"", "class=\""].iter().find_map(|key| tag.split_once(key)?.1.split('"').next());
        let kind = kind.unwrap_or_default();
        let summary = inside.split_once("</summary>").map_or("", |(summary, _)| summary);
        let reason = match () {
            () if has(kind, "tool interpreter") => Some(ToolTraffic),
            () if is_thought(kind) || leads && is_thought(summary) => Some(Reasoning),
            () => None,
        };
        cuts.extend(reason.filter(|_| leads || starts_line(text, range.start)).map(|reason| (range, reason)));
        leads &= reason.is_some();
    }
    cuts
}
