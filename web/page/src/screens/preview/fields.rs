//! Pointing at the question, the answer, the thread and the user in a format that no rule knows.

use std::sync::Arc;

use leptos::prelude::*;
use memferry_core::conversation::{Mapping, Options, PathMatches};
use memferry_web_protocol::RawOf;

use super::left_out::section;
use super::raw;
use crate::app::App;
use crate::format;
use crate::parts::reader::Reader;
use crate::ui::{self, button, field, live};

/// In the order of [`Mapping::paths`].
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Question,
    Answer,
    Thread,
    User,
}

impl Part {
    const ALL: [Self; 4] = [Self::Question, Self::Answer, Self::Thread, Self::User];

    fn name(self) -> String {
        match self {
            Self::Question => t!("Question", "提问"),
            Self::Answer => t!("Answer", "回答"),
            Self::Thread => t!("Thread", "会话"),
            Self::User => t!("User", "用户"),
        }
    }

    fn flag(self) -> &'static str {
        match self {
            Self::Question => "--question-from",
            Self::Answer => "--answer-from",
            Self::Thread => "--thread-from",
            Self::User => "--user-from",
        }
    }

    fn path(self, mapping: &mut Mapping) -> &mut Option<String> {
        match self {
            Self::Question => &mut mapping.question,
            Self::Answer => &mut mapping.answer,
            Self::Thread => &mut mapping.thread,
            Self::User => &mut mapping.user,
        }
    }
}

pub fn panel(app: App, reader: Reader) -> AnyView {
    let draft = &app.draft;
    let (part, typed) = (RwSignal::new(Part::Question), RwSignal::new(String::new()));
    ui::effect(move || {
        typed.set(part.get().path(&mut draft.options.get().mapping).take().unwrap_or_default())
    });
    let apply = move |path: &str| {
        let path = Some(path.trim().to_owned()).filter(|path| !path.is_empty());
        draft.reread(|options| *part.get_untracked().path(&mut options.mapping) = path);
    };
    let point = move |path: String, trace_id| {
        // The message that led to this trace may not exist under the new mapping.
        draft.view.raw.set(Some(RawOf::Trace(trace_id)));
        apply(&path);
    };
    let matches = move || {
        let (PathMatches { traces, found }, part) = (draft.traces.read().path_matches, part.get() as usize);
        if draft.rereading.get() || traces == 0 || draft.options.read().mapping.paths()[part].is_none() {
            return String::new();
        }
        let (found, traces) = (format::number(found[part]), format::traces(traces));
        t!("Found in {found} of {traces}.", "{traces} 中有 {found} 条匹配。")
    };
    let path = view! {
        <div class="inline-form">
            {field(t!("Path", "路径"), typed).placeholder(t!("Found automatically", "自动识别")).view()}
            {button(t!("Apply", "应用")).submit()}
        </div>
    };
    view! {
        <div class="stack tight pinned">
            {ui::segments(
                t!("What to point at", "要指定的字段"),
                part,
                Part::ALL.map(|part| (part, part.name())).to_vec(),
            )}
            {ui::form(move || apply(&typed.get_untracked()), path.into_any())}
            <p class="hint" role="status">{ui::words(matches)}</p>
        </div>
        {ui::hint(t!(
            "Click the line that holds it, or type its path. In a path, -1 is the last item of a list.",
            "点击它所在的那一行，或直接输入路径。路径中的 -1 表示列表的最后一项。"
        ))}
        {raw::trace(app, reader, Some(Arc::new(point)))}
        {flags(app)}
    }
    .into_any()
}

/// The same reading of the traces, for the command line.
pub fn flags(app: App) -> AnyView {
    live(move || match command_line(app.draft.options.get()) {
        flags if flags.is_empty() => ui::nothing(),
        flags => section(
            t!("On the command line", "对应的命令行参数"),
            ui::copyable(t!("Copy the flags", "复制参数"), flags),
        ),
    })
}

fn command_line(mut options: Options) -> String {
    let paths = Part::ALL.map(|part| {
        part.path(&mut options.mapping).take().map(|path| format!("{} {}", part.flag(), quoted(&path)))
    });
    let kept = options.keep.iter().map(|reason| format!("--keep {}", reason.name()));
    let masks = options.mask.iter().map(|mask| format!("--mask {}", quoted(mask.as_str())));
    let project = options.project_id.as_ref().map(|id| format!("--project {}", quoted(id)));
    let stitching = options.no_stitch.then(|| "--no-stitch".to_owned());
    paths
        .into_iter()
        .flatten()
        .chain(kept)
        .chain(masks)
        .chain(stitching)
        .chain(project)
        .collect::<Vec<_>>()
        .join(" ")
}

/// A path is made of a trace's field names, which must not become commands when they are pasted into a shell.
fn quoted(path: &str) -> String {
    shell_words::quote(path).into_owned()
}
