//! What a chat channel puts round a message: a header, a queue's numbering, ids and the sender's name.

use std::ops::Range;

use memferry_json::Json;

use super::draft::Draft;
use super::labels::has;
use super::search::{between, closing_bracket, end_of_line, lines};
use crate::extract::Reason::{self, Wrapper};

const CHANNELS: &str = "telegram whatsapp discord slack signal imessage feishu lark wechat weixin wecom dingtalk qq \
    teams matrix mattermost webchat sms line googlechat 飞书 微信 钉钉";
const SENDER_FIELDS: [&str; 7] = ["sender", "sender_name", "sender_id", "name", "username", "label", "id"];

/// The names by which the envelope's JSON knows the sender. It must be read before that is removed.
pub fn senders(draft: &Draft<'_, '_>) -> Vec<String> {
    let (text, mut names) = (draft.text(), Vec::new());
    for (range, _) in between(text, "```json", "\n```", Wrapper).into_iter().take(16) {
        let label = text[..range.start].trim_end().rsplit('\n').next().unwrap_or_default();
        if label.starts_with("Sender") || label.starts_with("Conversation info") {
            let block = Json::parse(text[range].trim_start_matches("```json").trim_end_matches('`'))
                .unwrap_or_default();
            let holders = [Some(&block), block.get("sender")].into_iter().flatten();
            names.extend(
                holders
                    .flat_map(|holder| SENDER_FIELDS.iter().filter_map(|key| holder.text(key)))
                    .map(str::to_owned),
            );
        }
    }
    names
}

/// Removes the header of messages that waited for the agent, and the number above each.
pub fn remove_queue(draft: &mut Draft<'_, '_>) {
    let text = draft.text();
    let first = &text[..if text.starts_with(['[', '【']) { end_of_line(text, 0) } else { 0 }];
    if !first.ends_with([']', '】'])
        || !has(&first.to_lowercase(), "queued pending buffered 排队 队列")
        || !has(&first.to_lowercase(), "message messages 消息")
    {
        return;
    }
    let mut cuts = vec![(0..first.len(), Wrapper)];
    cuts.extend(lines(text, Wrapper, |line| {
        let numbered = line
            .split_once('#')
            .filter(|(word, rest)| word.len() <= 16 && rest.starts_with(|c: char| c.is_ascii_digit()));
        line == "---"
            || numbered.is_some_and(|(_, rest)| {
                let rest = rest.trim_start_matches(|c: char| c.is_ascii_digit() || ": ".contains(c));
                rest.is_empty() || rest.starts_with('(') && rest.ends_with(')')
            })
    }));
    draft.cut(cuts);
}

/// Removes lines such as `Channel: telegram` under an opening line in brackets that calls them context or metadata.
pub fn remove_settings(draft: &mut Draft<'_, '_>) {
    let text = draft.text();
    let first = &text[..if text.starts_with('[') { end_of_line(text, 0) } else { 0 }];
    if !first.ends_with(']') || !has(&first.to_lowercase(), "runtime metadata") {
        return;
    }
    let is_setting = |line: &&str| {
        line.starts_with("[/") || line.split_once(": ").is_some_and(|(name, _)| name.len() < 24)
    };
    let lines = text[first.len()..].split_inclusive('\n').skip(1);
    let end = first.len() + 1 + lines.take_while(is_setting).map(str::len).sum::<usize>();
    draft.cut((end > first.len() + 1 && end < text.len()).then_some((0..end, Wrapper)));
}

pub fn remove(draft: &mut Draft<'_, '_>, senders: &[String]) {
    let text = draft.text();
    if senders.is_empty() && !text.starts_with(['[', '@', '【', '<']) && !(draft.harness && draft.has(b'['))
    {
        return;
    }
    let (mut cuts, mut start): (Vec<(Range<usize>, Reason)>, _) = (Vec::new(), 0);
    // Whether a message begins on this line, and whether one of the channel's lines has just announced it.
    let (mut begins, mut announced) = (true, false);
    // Whether a channel is known to have written some of the text.
    let mut is_trusted = draft.harness || !senders.is_empty();
    for line in text.split_inclusive('\n') {
        let words = line.trim_end();
        // A person does not open with their id and then more fields.
        if (is_trusted || start == 0 && words.contains(", ") && words.matches(": ").count() > 1)
            && is_id_line(words)
        {
            cuts.push((start..start + words.len(), Wrapper));
            (begins, announced) = (true, true);
        } else {
            let header = (begins && (start == 0 || is_trusted)).then(|| header(words, is_trusted)).flatten();
            is_trusted |= header.is_some();
            let rest = words[header.unwrap_or(0)..].trim_start();
            let in_header = &words[..header.unwrap_or(0)];
            let rest = if begins { without_sender(rest, senders, in_header, announced) } else { rest };
            let rest = if start == 0 { without_mention(rest) } else { rest };
            if rest.len() < words.trim_start().len() {
                cuts.push((start..start + words.len() - rest.len(), Wrapper));
            }
            (begins, announced) = (rest.is_empty(), false);
        }
        start += line.len();
    }
    draft.cut(cuts);
}

/// `[message_id: om_1]`, `[from: Dana (+15550100)]`
fn is_id_line(line: &str) -> bool {
    let inside =
        line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).filter(|inside| inside.len() < 200);
    let name = inside.and_then(|inside| inside.split_once([':', '='])).map(|(name, _)| name.to_lowercase());
    name.is_some_and(|name| name.len() < 24 && (has(&name, "id") || matches!(&*name, "from" | "sender")))
}

/// The length of `[Telegram Dana id:7 2027-01-02 07:20 UTC]`. A line of a log has a time too, but no channel.
fn header(line: &str, is_trusted: bool) -> Option<usize> {
    let length = closing_bracket(&line[..line.floor_char_boundary(240)])?;
    let inside = line[..length].trim_start_matches(['[', '【']).to_lowercase();
    let (first, rest) = inside.split_once(' ')?;
    let has_date =
        rest.as_bytes().windows(8).any(|part| matches!(part, [b'2', b'0', _, _, b'-', _, _, b'-']));
    let is_channel = CHANNELS.split(' ').any(|channel| channel == first);
    let has_sender = rest.contains("id:") || has(rest, "from dm group");
    (is_channel && (has_date || has_sender) || is_trusted && has_date && has_sender).then_some(length)
}

fn without_sender<'t>(line: &'t str, senders: &[String], header: &str, announced: bool) -> &'t str {
    let Some((name, rest)) = line.split_once(": ").or_else(|| line.split_once('：')) else { return line };
    let (bare, id) = name.split_once(" (").map_or((name, None), |(bare, id)| (bare, Some(id)));
    let is_sender = senders.iter().any(|sender| sender == name || sender == bare)
        || bare.len() > 1 && header.split(' ').any(|word| word == bare)
        || !header.is_empty() && id.is_some_and(|id| id.ends_with(')') && !id.contains(' '))
        || announced && senders.is_empty() && name.len() <= 40 && name.contains('_') && !name.contains(' ');
    if is_sender { rest.trim_start() } else { line }
}

/// Each channel has its markup for a mention of the bot: `@_user_1`, `<@U0123>`, `[CQ:at,qq=1]` or `<at>Bot</at>`.
fn without_mention(line: &str) -> &str {
    let numbered =
        line.strip_prefix("@_user_").map(|rest| rest.trim_start_matches(|c: char| c.is_ascii_digit()));
    let marks = [("<@", ">"), ("[CQ:at,", "]"), ("<at>", "</at>"), ("<at ", "</at>")];
    let marked = || {
        let (name, rest) =
            marks.iter().find_map(|(open, close)| line.strip_prefix(open)?.split_once(close))?;
        // A mention and no more is all that was said.
        (name.len() < 96 && !rest.is_empty()).then_some(rest)
    };
    numbered.or_else(marked).map_or(line, str::trim_start)
}
