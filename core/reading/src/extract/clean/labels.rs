//! The labels with which an app divides a prompt, such as `Question:`, `## Context` or `【相关记忆】`.

use super::search::{colon, opens_with, unfenced_lines};

const LONGEST_NAME: usize = 80;
const BRACKETS: [(char, char); 3] = [('[', ']'), ('【', '】'), ('<', '>')];

// In these lists a word of Latin letters must be whole, and any other may be part of a longer one.
const PEOPLE: &str = "user human customer 用户 用戶 客户 ユーザー 사용자 benutzer nutzer usuario usuário utilisateur пользователь";
const MODELS: &str = "assistant ai bot chatbot agent model 助手 助理 客服 机器人 アシスタント assistent asistente assistente ассистент";
const QUESTIONS: &str = "question query frage pregunta pergunta domanda вопрос 问题 問題 提问 質問 질문";
const WHOSE: &str = "user human customer current latest new actual 用户 当前 最新 本轮";
const MESSAGES: &str = "message input request prompt says said asks instruction 消息 输入 请求 说 指令";
const NOT_NOW: &str = "previous earlier related example similar standalone 历史 相关 示例";
const ANSWERS: &str =
    "answer response reply antwort respuesta resposta réponse risposta ответ 回答 答案 回复 답변";
pub const MEMORIES: &str = "memory memories recall recalled remembered mem0 memos erinnerungen recuerdos souvenirs memoria 记忆 回忆 記憶 기억 память";
const TRAITS: &str = "profile preferences facts persona about 画像 偏好 档案";
const FETCHED: &str = "relevant related recalled retrieved stored saved term search base 相关 召回 长期 检索 搜索 已知 知识库 関連 relevante relevantes";
const CHATS: &str =
    "conversation chat dialogue dialog messages 对话 聊天 会话 会話 대화 verlauf historial historique";
const EARLIER: &str = "history previous earlier recent prior past far current since 历史 记录 之前 履歴 기록 verlauf historial historique";
const MATERIALS: &str = "context contexts document documents sources references materials knowledge passage passages results \
    excerpts snippets information kontext contexto contexte contesto контекст 已知 参考 上下文 资料 文档 知识 背景 检索 \
    搜索结果 コンテキスト 文脈 문맥 참고";
const ORDERS: &str = "instructions instruction rules guidelines requirements task system 要求 规则 任务 系统";
const ANSWERING: &str = "answer answering respond reply beantworte antworte responde responda réponds répondez rispondi \
    ответь 回答 作答 回复 答えて 답변 답하";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Question,
    Answer,
    /// A turn of a chat that is written out.
    Person,
    Model,
    Memory,
    History,
    /// Documents and the like.
    Material,
    Orders,
    /// One of an agent's own steps, such as `Thought:`.
    Step,
}

pub struct Label<'t> {
    pub kind: Kind,
    pub name: &'t str,
    /// It is in brackets or is a tag.
    pub is_enclosed: bool,
    /// Where its line starts, and where what it labels does.
    pub start: usize,
    pub body: usize,
}

impl Label<'_> {
    /// Nobody labels their own words so: it speaks of "the user", or of something that was looked up.
    pub fn is_an_apps(&self) -> bool {
        let name = self.name.to_lowercase();
        match self.kind {
            Kind::Memory | Kind::History => true,
            Kind::Question => has(&name, "user 用户"),
            Kind::Material => has(&name, "retrieved base 检索 已知信息 已知内容 知识库"),
            _ => false,
        }
    }
}

/// Those that start a line, outside fenced code.
pub fn labels(text: &str) -> Vec<Label<'_>> {
    let placed = |(start, line)| label(line).map(|label| Label { start, body: start + label.body, ..label });
    unfenced_lines(text).filter_map(placed).collect()
}

pub fn label(line: &str) -> Option<Label<'_>> {
    let is_ornament = |c: char| matches!(c, '#' | '*' | '-' | '=' | '_' | ' ' | '\t' | '\r');
    let may_be_set_apart =
        line.starts_with(|c: char| is_ornament(c) || BRACKETS.iter().any(|(open, _)| *open == c));
    if line.starts_with("- ")
        || !may_be_set_apart && colon(&line[..line.floor_char_boundary(LONGEST_NAME)]).is_none()
    {
        return None;
    }
    let bare = line.trim_start_matches(is_ornament);
    let ornament = line[..line.len() - bare.len()].trim();
    if matches!(ornament.split(' ').next(), Some("-" | "*")) {
        return None;
    }
    let near = &bare[..bare.floor_char_boundary(LONGEST_NAME)];
    let bracket = BRACKETS.iter().find(|(open, _)| bare.starts_with(*open));
    let (name, rest) = match bracket {
        Some(&(open, close)) => {
            let inside = bare.trim_start_matches(open);
            let length = near.trim_start_matches(open).find([close, ':', '：']);
            // `<<<NAME` is closed only where its block ends.
            let length =
                length.or((bare.starts_with("<<") && near.len() == bare.len()).then_some(inside.len()))?;
            (&inside[..length], inside[length..].trim_start_matches(close))
        }
        None => match colon(near) {
            Some(length) => bare.split_at(length),
            None if !ornament.is_empty() && near.len() == bare.len() => (bare, ""),
            None => return None,
        },
    };
    let name = name.trim_end_matches(is_ornament);
    let rest = rest.strip_prefix([':', '：']).unwrap_or(rest);
    let body = line.len() - rest.strip_prefix("**").unwrap_or(rest).len();
    let is_enclosed = bracket.is_some();
    // As a heading, "My question" is how an app speaks for the person.
    let subject = name.strip_prefix("My ").filter(|_| ornament.starts_with('#'));
    let kind = subject
        .and_then(|subject| kind(subject, false))
        .filter(|&kind| kind == Kind::Question)
        .or_else(|| kind(name, is_enclosed))?;
    Some(Label { kind, name, is_enclosed, start: 0, body })
}

fn kind(name: &str, is_enclosed: bool) -> Option<Kind> {
    let count = name.split([' ', '_', '-']).filter(|word| !word.is_empty()).count();
    if count > 9 || name.starts_with('/') || name.contains(['。', '，', '.', '?', '"']) {
        return None;
    }
    let name = name.to_lowercase();
    let is = |words: &str| words.split(' ').any(|word| word == name);
    let has = |words: &str| has(&name, words);
    let is_short = count <= 3 && name.chars().filter(|c| !c.is_ascii()).count() <= 8;
    Some(match () {
        () if is(PEOPLE) => Kind::Person,
        () if is(MODELS) => Kind::Model,
        () if matches!(&*name, "thought" | "action" | "action input" | "observation") => Kind::Step,
        () if has("my our 我") || name.starts_with("end") || name.ends_with("结束") => return None,
        () if has(MEMORIES) && (is_enclosed || has(FETCHED) || has(PEOPLE) || is("memories")) => Kind::Memory,
        () if has("user 用户") && has(TRAITS) => Kind::Memory,
        () if has(CHATS) && has(EARLIER) => Kind::History,
        () if has(NOT_NOW) && has(QUESTIONS) => return None,
        () if has(QUESTIONS) && (is_short || has(WHOSE)) || has(WHOSE) && has(MESSAGES) => Kind::Question,
        () if has(MATERIALS) || is("history") => Kind::Material,
        () if has(ANSWERS) && is_short => Kind::Answer,
        () if has(ORDERS) && is_short => Kind::Orders,
        () => return None,
    })
}

/// Whether a text in small letters has one of the words in a list.
pub fn has(text: &str, list: &str) -> bool {
    let is_latin = |word: &&str| word.starts_with(|c: char| c.is_ascii());
    let is_listed = |word: &str| {
        let is_edge = |next: Option<char>| next.is_none_or(|next| next == ' ');
        let is_whole = |at: usize| {
            is_edge(list[..at].chars().next_back()) && is_edge(list[at + word.len()..].chars().next())
        };
        list.contains(word) && list.match_indices(word).any(|(at, _)| is_whole(at))
    };
    text.split(|c: char| c > '\u{3000}' || !c.is_alphanumeric()).filter(is_latin).any(is_listed)
        || !text.is_ascii() && list.rsplit(' ').filter(|word| !is_latin(word)).any(|word| text.contains(word))
}

/// Whether these words tell a model how to answer.
pub fn is_instruction(text: &str) -> bool {
    let text = opening(text);
    has(&text, ANSWERING)
        || ["you are a", "you are the ", "你是一"].iter().any(|start| text.starts_with(start))
}

/// Whether they tell it to answer from something that comes with the question.
pub fn is_about_material(text: &str) -> bool {
    let text = opening(text);
    has(&text, MATERIALS) && (has(&text, ANSWERING) || text.contains(" below"))
}

/// Whether the writer speaks of themselves, which an app's own words seldom do.
pub fn is_personal(text: &str) -> bool {
    has(&opening(text), "i my me our 我")
}

/// Stricter than [`is_personal`], for what may be a document that quotes someone.
pub fn opens_personally(text: &str) -> bool {
    opens_with(text.trim_start(), &["I ", "I'm ", "I’m ", "I've ", "My ", "我"])
}

fn opening(text: &str) -> String {
    text[..text.floor_char_boundary(400)].trim_start().to_lowercase()
}
