//! Prompts that an app built round the question, where their labels alone show that.
//!
//! A person may also write "Context: … Question: …". Such a prompt is left to the evidence of other traces.

use std::ops::Range;

use super::draft::Draft;
use super::labels::{
    Kind, Label, is_about_material, is_instruction, is_personal, label, labels, opens_personally,
};
use super::recalled;
use crate::extract::{Reason, Role};

/// Keeps only the question of a template, or else removes any recalled memories round it.
pub fn remove(draft: &mut Draft<'_, '_>) {
    // A prompt for a completion may have its cues on the question's own line.
    let cued = draft.text().strip_prefix("Human: ").and_then(|rest| rest.strip_suffix(" Assistant:"));
    if let Some(words) = cued.filter(|words| !words.contains('\n')) {
        draft.replace(Reason::Wrapper, words.to_owned());
    }
    if draft.has(b'\n') || draft.text().starts_with(['[', '【']) {
        let labels = labels(draft.text());
        let (cuts, is_template) =
            (recalled::blocks(draft.text(), &labels), question(draft.text(), &labels).is_some());
        if is_template { keep_question(draft) } else { draft.cut(cuts) }
    }
    // The label that set the question apart from what has been removed.
    let is_own =
        |label: &Label<'_>| matches!(label.kind, Kind::Question | Kind::Person) && !label.is_enclosed;
    if draft.cleaned.removed.contains(Reason::RecalledMemory) && !draft.has(b'\n') {
        draft.cut(label(draft.text()).filter(is_own).map(|label| (0..label.body, Reason::Wrapper)));
    }
}

pub fn keep_question(draft: &mut Draft<'_, '_>) {
    let text = draft.text();
    let labels = labels(text);
    let Some((at, range)) = question(text, &labels) else { return };
    let has_history = labels[..at].iter().any(|label| label.kind == Kind::Model);
    let has_memory = labels.iter().any(|label| label.kind == Kind::Memory);
    let reason = if has_memory { Reason::RecalledMemory } else { Reason::Wrapper };
    let has_results = labels[at..].iter().any(|label| label.name == "Observation");
    let question = text[range].to_owned();
    if draft.replace(reason, question) {
        draft.cleaned.removed.extend(has_history.then_some(Reason::ResentHistory));
        draft.cleaned.removed.extend(has_results.then_some(Reason::ToolTraffic));
    }
}

/// The earlier turns in a prompt that spells them out before its question.
pub fn spelled_history(text: &str) -> Vec<(Role, &str)> {
    let labels = labels(text);
    let Some((last, _)) = question(text, &labels) else { return Vec::new() };
    let is_turn = |label: &Label<'_>| matches!(label.kind, Kind::Person | Kind::Model);
    // Turns before the label of the history are examples.
    let first = labels[..last].iter().rposition(|label| label.kind == Kind::History).unwrap_or(0);
    let Some(opening) = labels[first..].iter().find(|label| is_turn(label)) else { return Vec::new() };
    let preamble = text
        [if labels[first].kind == Kind::History { labels[first].start } else { 0 }..opening.start]
        .to_lowercase();
    if ["example", "示例", "例子"].iter().any(|word| preamble.contains(word)) {
        return Vec::new();
    }
    let turns = (first..last).filter(|&at| is_turn(&labels[at])).map(|at| {
        let role = if labels[at].kind == Kind::Person { Role::User } else { Role::Assistant };
        let next = labels[at + 1..last].iter().find(|label| is_turn(label) || label.is_an_apps());
        (role, without_closing(&text[labels[at].body..next.unwrap_or(&labels[last]).start]))
    });
    turns.collect()
}

/// Which label is the question's, and where its words are.
fn question(text: &str, labels: &[Label<'_>]) -> Option<(usize, Range<usize>)> {
    let cue = labels.last().filter(|last| {
        matches!(last.kind, Kind::Answer | Kind::Model | Kind::Step) && text[last.body..].trim().is_empty()
    });
    let at = labels.iter().rposition(|label| matches!(label.kind, Kind::Question | Kind::Person))?;
    let (earlier, own, later) = (&labels[..at], &labels[at], &labels[at + 1..]);
    // A question that has its answer is being quoted.
    if later.iter().filter(|label| matches!(label.kind, Kind::Answer | Kind::Model)).count()
        > usize::from(cue.is_some_and(|cue| cue.kind != Kind::Step))
    {
        return None;
    }
    let whole = &text[own.body..later.first().map_or(text.len(), |next| next.start)];
    let closed = own.is_enclosed.then(|| whole.find(&format!("</{}>", own.name))).flatten();
    let (body, trailer) = match (closed, whole.trim_end().rsplit_once("\n\n")) {
        (Some(end), _) => whole.split_at(end),
        (None, Some((body, last))) if is_instruction(last) && !body.trim().is_empty() => (body, last),
        _ => (whole, ""),
    };
    let others = || earlier.iter().chain(later);
    // An instruction can end with a colon, and so pass for a label.
    let preamble =
        &text[..if at > 0 && labels[0].name.len() > 24 { labels[0].body } else { labels[0].start }];
    let has_material = others().any(|label| label.kind == Kind::Material);
    let is_built = if own.kind == Kind::Person {
        let is_script = labels[0].start == 0
            && (earlier.last().is_some_and(|label| label.kind == Kind::Model)
                && earlier.iter().any(|label| label.kind == Kind::Person)
                || matches!(earlier, [only] if only.name == "System") && later.is_empty())
            && !body.trim().contains('\n');
        cue.is_some() || is_script || earlier.iter().any(Label::is_an_apps) && !body.trim().contains("\n\n")
    } else {
        others().any(Label::is_an_apps)
            || own.is_an_apps() && (labels.len() > 1 || is_instruction(preamble))
            || is_about_material(preamble)
            // The prompt shows the steps to take, or questions with their answers.
            || earlier.iter().any(|label| matches!(label.kind, Kind::Step | Kind::Answer))
                && earlier.iter().any(|label| label.kind == Kind::Question)
                && is_instruction(preamble)
            || has_material && (cue.is_some() || is_instruction(preamble) || is_about_material(trailer))
            || earlier.iter().any(|label| label.kind == Kind::Model)
                && earlier.iter().any(|label| label.kind == Kind::Person)
                && cue.is_some()
    };
    // People set out their own circumstances under such labels too.
    let is_own_material =
        |label: &Label<'_>| label.kind == Kind::Material && opens_personally(&text[label.body..]);
    let is_typed = || {
        cue.is_none()
            && !is_about_material(preamble)
            && (is_personal(preamble) && !is_instruction(preamble)
                || others().any(is_own_material) && !labels.iter().any(Label::is_an_apps))
    };
    let words = without_closing(body);
    let start = own.body + body.len() - body.trim_start().len();
    (is_built && !words.is_empty() && !is_typed()).then_some((at, start..start + words.len()))
}

/// Trimmed, and without the rule or closing tag on its last line.
fn without_closing(body: &str) -> &str {
    let body = body.trim();
    let Some((rest, last)) = body.rsplit_once('\n') else { return body };
    let is_closing = last.starts_with("</") && !rest.contains('<')
        || last.starts_with("[/")
        || last.chars().all(|c| "-=#".contains(c));
    if is_closing { rest.trim_end() } else { body }
}
