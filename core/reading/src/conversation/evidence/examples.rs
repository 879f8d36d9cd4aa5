//! An exchange that opens many conversations, and that no trace asked or answered, is an example in the prompt.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::patterns::digest;
use super::{MANY, MANY_OF_ONE_PERSON, is_one_person, rewrite};
use crate::conversation::align::DISTINCTIVE_BYTES;
use crate::conversation::assemble::Turn;
use crate::conversation::exchange::Words;
use crate::conversation::history::Said;
use crate::conversation::{Doubt, Options, Preview, Reason};
use crate::extract::{TextId, Texts};

/// Those that are more than one word, or in a script that has no spaces.
const GREETINGS: &str = "hi there|hello there|good morning|good afternoon|good evening|guten tag|buenos días|bom dia|/start|你好|您好|在吗|嗨|哈喽|こんにちは|안녕하세요|xin chào|สวัสดี|नमस्ते";

/// A message under the user's role, and the reply to it if the next message is one.
type Pair = (TextId, Option<TextId>);

pub fn remove_examples(
    turns: &mut [Turn<'_>],
    firsts: &[usize],
    words: &mut Words,
    options: &Options,
    preview: &mut Preview,
) -> bool {
    if options.keeps(Reason::SystemPrompt) {
        return false;
    }
    let openings = openings(turns, firsts, words);
    if openings.is_empty() {
        return false;
    }
    let opened = opened_by(&openings, turns, firsts, words);
    let hash = |&(question, reply): &Pair| {
        digest(&[&words.texts[question].text, reply.map_or("", |reply| &words.texts[reply].text)])
    };
    let is_example = |pair: &Pair| {
        let opened = opened.get(pair).map_or(&[][..], Vec::as_slice);
        let is_anothers = || !is_one_person(opened.iter().map(|&first| &turns[first]));
        opened.len() >= MANY_OF_ONE_PERSON
            || opened.len() >= MANY && is_anothers()
            || !options.known.examples.is_empty() && options.known.examples.contains(&hash(pair))
    };

    let (mut examples, mut suspects) = (HashMap::default(), Vec::new());
    let mut found = HashSet::default();
    for (first, pairs) in &openings {
        let count = pairs.iter().take_while(|pair| is_example(pair)).count();
        if count > 1 || count == 1 && !is_greeting(&words.texts[pairs[0].0].text) {
            found.extend(&pairs[..count]);
            examples.insert(*first, &pairs[..count]);
        } else if count == 0 && opened.get(&pairs[0]).is_some_and(|opened| opened.len() > 1) {
            let bytes =
                [Some(pairs[0].0), pairs[0].1].into_iter().flatten().map(|text| words.texts[text].text.len());
            suspects.extend((bytes.sum::<usize>() >= DISTINCTIVE_BYTES).then_some(*first));
        }
    }
    preview
        .patterns
        .examples
        .extend(found.iter().map(hash).filter(|hash| !options.known.examples.contains(hash)));
    suspects.into_iter().for_each(|first| turns[first].doubt = Some(Doubt::Example));

    for (turn, _) in turns.iter_mut().zip(firsts).filter(|(_, first)| examples.contains_key(*first)) {
        let removed = &mut preview.traces[turn.note as usize].removed;
        rewrite(turn, words, |said, words| {
            let (start, pairs) = pairs(said, &words.texts);
            let leading = pairs.iter().take_while(|pair| found.contains(*pair));
            let length: usize = leading.map(|(_, reply)| 1 + usize::from(reply.is_some())).sum();
            removed.add(Reason::SystemPrompt, length as u64);
            said.drain(start..start + length).count() > 0
        });
    }
    !examples.is_empty()
}

/// One word is taken for a greeting in any language, since as an example it would do no harm.
fn is_greeting(text: &str) -> bool {
    let parts = text.split([',', '!', '.', '?', '¡', '，', '！', '。', '？']);
    parts.map(|part| part.trim_matches([' ', '~', '呀', '啊'])).all(|part| {
        part.chars().all(|c| c.is_alphabetic() && c < '\u{800}')
            || GREETINGS.split('|').any(|greeting| greeting.eq_ignore_ascii_case(part))
    })
}

/// For each conversation whose first trace has a history, that trace and the pairs in the history.
fn openings(turns: &[Turn<'_>], firsts: &[usize], words: &Words) -> Vec<(usize, Vec<Pair>)> {
    let mut said = Vec::new();
    let with_history =
        (0..turns.len()).filter(|&at| firsts[at] == at && turns[at].exchanges[0].asked.len() > 1);
    let openings = with_history.map(|at| {
        said.clear();
        words.histories.read(turns[at].exchanges[0].asked, &mut said);
        (at, pairs(&said, &words.texts).1)
    });
    openings.filter(|(_, pairs)| !pairs.is_empty()).collect()
}

/// Where the first pair begins, after any greeting, and the pairs that follow each other before the last question.
fn pairs(said: &[Said], texts: &Texts) -> (usize, Vec<Pair>) {
    let is_user = |said: &Said| texts.is_user(said.text);
    let history = &said[..said.iter().rposition(is_user).unwrap_or(0)];
    let start = history.iter().position(is_user).unwrap_or(0);
    let (mut rest, mut pairs) = (history[start..].iter().peekable(), Vec::new());
    while let Some(question) = rest.next_if(|said| is_user(said)) {
        pairs.push((question.text, rest.next_if(|said| !is_user(said)).map(|reply| reply.text)));
    }
    (start, pairs)
}

/// The conversations that have each pair in their opening, for the pairs that were no trace's own turn.
fn opened_by(
    openings: &[(usize, Vec<Pair>)],
    turns: &[Turn<'_>],
    firsts: &[usize],
    words: &Words,
) -> HashMap<Pair, Vec<usize>> {
    let mut opened: HashMap<Pair, Vec<usize>> = HashMap::default();
    for (first, pairs) in openings {
        for pair in pairs {
            let conversations = opened.entry(*pair).or_default();
            conversations.extend((conversations.last() != Some(first)).then_some(*first));
        }
    }
    opened.retain(|_, conversations| conversations.len() > 1);
    if opened.is_empty() {
        return opened;
    }
    let questions: HashSet<TextId> = opened.keys().map(|&(question, _)| question).collect();
    let mut asked_in = HashSet::default();
    for (turn, first) in turns.iter().zip(firsts) {
        for exchange in turn.exchanges.iter() {
            let Some((question, after)) =
                words.question(exchange).filter(|(text, _)| questions.contains(text))
            else {
                continue;
            };
            // Someone may ask just what the example asks, and be answered as it is.
            if !words.histories.backwards(exchange.asked).skip(after + 1).any(|said| said.text == question) {
                asked_in.insert((question, *first));
                let replies = words.histories.backwards(exchange.replies).map(|reply| Some(reply.text));
                replies.chain([None]).for_each(|reply| drop(opened.remove(&(question, reply))));
            }
        }
    }
    opened.retain(|&(question, _), all| !all.iter().any(|&first| asked_in.contains(&(question, first))));
    // One person's chat that is replayed in many threads is still one chat.
    let whose_and_what = |&first: &usize| (turns[first].person, words.question(&turns[first].exchanges[0]));
    opened.values_mut().for_each(|all| *all = all.iter().copied().unique_by(whose_and_what).collect());
    opened
}
