//! What can be wrong with a saved job. No message repeats a line, since that may hold a key.

use super::SavedJob;
use super::sections::{Mode, Profile};
use crate::conversation::Reason;
use crate::sources::langfuse;
use crate::sources::opik::Link;
use crate::{Error, ErrorCode, Text, address, error, text};

pub(super) struct Fault {
    at: At,
    cause: Text,
}

enum At {
    Offset(usize),
    /// A table, and a key in it.
    Key(&'static str, &'static str),
}

impl Fault {
    pub fn of(error: &toml::de::Error) -> Self {
        let (at, message) = (At::Offset(error.span().map_or(0, |span| span.start)), error.message().trim());
        let unknown =
            message.strip_prefix("unknown field `").and_then(|rest| rest.split_once("`, expected "));
        let cause = match unknown {
            Some((key, _)) if address::names_a_key(key) => text!(
                "a saved job never holds a key; take {key:?} out, and give the key as {StoreKey} or {OpikKey}.",
                "已保存的作业不能含有密钥；请删除 {key:?}，并通过 {StoreKey:#} 或 {OpikKey:#} 提供密钥。"
            ),
            Some((key, known)) => {
                let known = known.trim_start_matches("one of ").replace('`', "");
                text!(
                    "{key:?} is not a setting here; use one of these: {known}.",
                    "此处没有 {key:?} 这项设置；可用的设置有：{known}。"
                )
            }
            None => advice(message.trim_end_matches('.')),
        };
        Self { at, cause }
    }

    pub fn in_file(self, text: &str, name: &str) -> Error {
        let offset = match self.at {
            At::Offset(offset) => offset,
            At::Key(table, key) => offset_of(text, table, key).unwrap_or(0),
        };
        let line = text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1;
        let Text { en, zh } = self.cause;
        error!(Usage, "{name}, line {line}: {en}", "{name} 第 {line} 行：{zh}")
    }

    pub fn into_error(self) -> Error {
        let Text { en, zh } = self.cause;
        Error::new(ErrorCode::Usage, text!("The job cannot be saved: {en}", "无法保存作业：{zh}"))
    }
}

/// The parser speaks of types and escapes, which tells a person who typed the file nothing.
fn advice(message: &str) -> Text {
    let has = |words: &str| message.contains(words);
    if has("invalid type: map") {
        text!(
            "this is written as a table or a list of tables, which it is not; give a table's name one pair of brackets, and a value no braces.",
            "此处误写成了表或表数组；表名只用一层方括号，值不要加花括号。"
        )
    } else if has("expected a sequence") {
        text!(
            r#"this takes a list; put it in brackets, as in ["one", "two"]."#,
            r#"此处应为列表；请加上方括号，例如 ["one", "two"]。"#
        )
    } else if has("expected a string") || has("must be quoted") {
        text!(
            r#"text and ids go in straight quotes, as in "1001"; add them."#,
            r#"文本和 ID 要放在英文引号中，例如 "1001"；请加上引号。"#
        )
    } else if has("expected a boolean") {
        text!("this takes true or false, with no quotes.", "此处应为 true 或 false，且不加引号。")
    } else if has("unicode") || has("escape") {
        backslash()
    } else {
        text!("{message}; mend that line.", "内容有误（{message}）；请修正该行。")
    }
}

fn backslash() -> Text {
    text!(
        r"between double quotes a backslash begins an escape; use single quotes, as in 'C:\logs'.",
        r"双引号中的反斜杠表示转义；请改用单引号，例如 'C:\logs'。"
    )
}

fn offset_of(text: &str, table: &str, key: &str) -> Option<usize> {
    let document = toml::de::DeTable::parse(text).ok()?;
    let top = document.get_ref();
    let value = if table.is_empty() { top.get(key) } else { top.get(table)?.get_ref().get(key) };
    Some(value?.span().start)
}

/// Of the faults that the types do not rule out.
pub(super) fn first(job: &SavedJob) -> Option<Fault> {
    hidden_key(job).or_else(|| odd_value(job)).or_else(|| idle_setting(job))
}

fn hidden_key(SavedJob { source, destination, .. }: &SavedJob) -> Option<Fault> {
    if let Some(Err(error)) = source.opik_url.as_deref().map(Link::parse) {
        return Some(Fault { at: At::Key("source", "opik_url"), cause: error.message });
    }
    if let Some(Err(error)) = source.langfuse_url.as_deref().map(langfuse::Link::parse) {
        return Some(Fault { at: At::Key("source", "langfuse_url"), cause: error.message });
    }
    if source.auth_scheme.as_ref().is_some_and(|scheme| scheme.split_whitespace().count() > 1) {
        let cause = text!(
            "auth_scheme is the one word before the key, such as Bearer; give the key itself as {OpikKey}.",
            "auth_scheme 只是密钥前面的那个词，例如 Bearer；密钥本身请通过 {OpikKey:#} 提供。"
        );
        return Some(Fault { at: At::Key("source", "auth_scheme"), cause });
    }
    let urls = source.paths.iter().filter(|path| path.contains("://")).map(|url| ("source", "paths", url));
    let mut addresses = urls
        .chain(source.endpoint.iter().map(|url| ("source", "endpoint", url)))
        .chain(destination.memory_url.iter().map(|url| ("destination", "memory_url", url)));
    let (table, key, _) = addresses.find(|(.., url)| address::may_hold_a_key(url))?;
    let cause = text!(
        "the address in {key} has a password or a query, and a saved job never holds a key; take that part out.",
        "{key} 中的地址含有密码或查询参数，而已保存的作业不能含有密钥；请删除该部分。"
    );
    Some(Fault { at: At::Key(table, key), cause })
}

fn odd_value(job: &SavedJob) -> Option<Fault> {
    let SavedJob { state_file, source, destination, people, filter, exclude, .. } = job;
    let task_id = destination.task_id.clone().filter(|id| !id.trim().is_empty());
    let values: [(_, _, &[String]); 17] = [
        ("", "state_file", state_file.as_slice()),
        ("source", "paths", &source.paths),
        ("source", "projects", &source.projects),
        ("destination", "memory_url", destination.memory_url.as_slice()),
        ("destination", "service_id", destination.service_id.as_slice()),
        ("destination", "team_id", destination.team_id.as_slice()),
        ("destination", "agent_id", destination.agent_id.as_slice()),
        ("destination", "user_id", destination.user_id.as_slice()),
        // A blank task is the way to say "none".
        ("destination", "task_id", task_id.as_slice()),
        ("people", "user_from", people.user_from.as_slice()),
        ("people", "id_map", people.id_map.as_slice()),
        ("filter", "tags", &filter.tags),
        ("exclude", "tags", &exclude.tags),
        ("exclude", "people", &exclude.people),
        ("exclude", "environments", &exclude.environments),
        ("exclude", "sessions", &exclude.sessions),
        ("exclude", "turns", &exclude.turns),
    ];
    let listed =
        values.into_iter().flat_map(|(table, key, all)| all.iter().map(move |value| (table, key, value)));
    let maps = [("ids", &people.ids), ("agents", &people.agents)].into_iter();
    let mapped = maps.flat_map(|(key, map)| map.values().map(move |value| ("people", key, value)));
    listed.chain(mapped).find_map(|(table, key, value)| {
        // These two name what the traces hold, which may be any text.
        let is_any_text = matches!(table, "filter" | "exclude");
        let cause = match value {
            // It would widen the job, or send it to `default`.
            _ if value.trim().is_empty() => text!(
                "{key} has a blank value; fill it in, or take it out.",
                "{key} 含有空白的值；请补全或删除。"
            ),
            _ if is_any_text => return None,
            // The Gateway takes any id, so it would become one.
            _ if value.contains("${") => text!(
                "a saved job does not expand variables; write the value of {key}, or take it out so that its variable or flag gives it.",
                "已保存的作业不会展开变量；请直接写出 {key} 的值，或删除该项，改由对应的环境变量或参数提供。"
            ),
            _ if value.trim().contains(char::is_control) => backslash(),
            _ => return None,
        };
        Some(Fault { at: At::Key(table, key), cause })
    })
}

/// A setting is honoured or refused, and never ignored.
fn idle_setting(SavedJob { source, people, cleaning, .. }: &SavedJob) -> Option<Fault> {
    let (has_paths, is_one_user) = (!source.paths.is_empty(), people.mode == Some(Mode::OneUser));
    let with_paths = |key, is_set: bool| ("source", key, is_set && has_paths, "paths");
    let with_langfuse =
        |key, is_set: bool| ("source", key, is_set && source.langfuse_url.is_some(), "langfuse_url");
    let with_one_user = |key, is_set: bool| ("people", key, is_set && is_one_user, "mode = \"one_user\"");
    let clashes = [
        with_paths("opik_url", source.opik_url.is_some()),
        with_paths("workspace", source.workspace.is_some()),
        with_paths("auth_scheme", source.auth_scheme.is_some()),
        with_paths("whole_projects", source.whole_projects),
        with_paths("page_size", source.page_size.is_some()),
        with_paths("langfuse_url", source.langfuse_url.is_some()),
        with_langfuse("opik_url", source.opik_url.is_some()),
        with_langfuse("workspace", source.workspace.is_some()),
        with_langfuse("auth_scheme", source.auth_scheme.is_some()),
        with_langfuse("whole_projects", source.whole_projects),
        with_langfuse("projects", !source.projects.is_empty()),
        with_one_user("id_map", people.id_map.is_some()),
        with_one_user("ids", !people.ids.is_empty()),
        with_one_user("merge_people", people.merge_people),
    ];
    if let Some((table, key, _, other)) = clashes.into_iter().find(|clash| clash.2) {
        let cause = text!(
            "{key} would be ignored beside {other}; take one of them out.",
            "{key} 与 {other} 同时出现时不会生效；请删除其中一项。"
        );
        return Some(Fault { at: At::Key(table, key), cause });
    }
    if people.agent_template.is_some() && people.profile != Some(Profile::AgentPerPerson) {
        let cause = text!(
            "agent_template would be ignored; add profile = \"agent_per_person\", or take it out.",
            "agent_template 不会生效；请加上 profile = \"agent_per_person\"，或将其删除。"
        );
        return Some(Fault { at: At::Key("people", "agent_template"), cause });
    }
    let name = cleaning.keep.iter().find(|reason| !Reason::SWITCHABLE.contains(reason))?.name();
    let cause = text!("{name:?} cannot be kept; take it out.", "{name:?} 无法保留；请将其删除。");
    Some(Fault { at: At::Key("cleaning", "keep"), cause })
}
