//! All output. Results go to standard output; progress, warnings and errors to standard error.

mod events;
mod inert;
mod parallel;
mod progress;
pub mod summary;

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};
use std::rc::Rc;

use memferry_core::{Error, Language, Result, Text, error, json};
use serde::Serialize;

pub use inert::{inert, one_line};

use crate::environment::variable;

#[derive(Clone)]
pub struct Console {
    /// Standard output holds nothing but JSON.
    pub json: bool,
    language: Language,
    bar: Rc<progress::Bar>,
    /// Names by id.
    projects: Rc<RefCell<HashMap<String, String>>>,
}

impl Console {
    pub fn new(json: bool) -> Self {
        let locale = variable("MEMFERRY_LANG").or_else(sys_locale::get_locale).unwrap_or_default();
        let language = if locale.starts_with("zh") { Language::Zh } else { Language::En };
        Self { json, language, bar: Rc::default(), projects: Rc::default() }
    }

    pub fn words<'a>(&self, text: &'a Text) -> &'a str {
        text.get(self.language)
    }

    /// A line of the result for people, left out under `--json`. A closed pipe must not stop an import.
    pub fn line(&self, line: &str) {
        if !self.json {
            let _ = self.bar.suspend(|| writeln!(io::stdout(), "{}", inert(line)));
        }
    }

    /// A line that is shown under `--json` too, since a person may have to answer for it.
    pub fn line_to_confirm(&self, line: &str) {
        if self.json { self.aside(&one_line(line)) } else { self.line(&one_line(line)) }
    }

    pub fn say(&self, text: &Text) {
        self.line(self.words(text));
    }

    /// A line beside the result, on standard error.
    pub fn aside(&self, line: &str) {
        let _ = self.bar.suspend(|| writeln!(io::stderr(), "{}", inert(line)));
    }

    /// The same, in the user's language.
    pub fn tell(&self, text: &Text) {
        self.aside(self.words(text));
    }

    pub fn warn(&self, text: &Text) {
        self.aside(&format!("[warn] {}", one_line(self.words(text))));
    }

    pub fn fail(&self, error: &Error) {
        self.clear_progress();
        let message = self.words(&error.message);
        if self.json {
            self.aside(
                &serde_json::json!({ "error": { "code": error.code, "message": message } }).to_string(),
            );
        } else {
            self.aside(&format!("[fatal] {message}"));
        }
    }

    /// The result for programs, one value a line, printed only under `--json`.
    pub fn results<T: Serialize>(&self, values: impl IntoIterator<Item = T>) -> Result<()> {
        if !self.json {
            return Ok(());
        }
        self.stream(|out| out.write_all(&json_lines(values, Vec::new())?))
    }

    /// The same for a list that may run to hundreds of megabytes.
    pub fn many_results<'a, T: Sync, R: Serialize>(
        &self,
        items: &'a [T],
        result: fn(&'a T) -> R,
    ) -> Result<()> {
        let format = |block: &'a [T], room| json_lines(block.iter().map(result), room);
        self.stream(|out| parallel::format_blocks(items, format, |text| out.write_all(text)))
    }

    /// Lines that are JSON already.
    pub fn json_text(&self, lines: &[u8]) -> Result<()> {
        self.stream(|out| match io::stdout().is_terminal() {
            true => out.write_all(inert(&String::from_utf8_lossy(lines)).as_bytes()),
            false => out.write_all(lines),
        })
    }

    /// A long result, buffered. A reader that has seen enough, such as `head`, is no failure.
    pub fn stream(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        self.clear_progress();
        let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
        match write(&mut out).and_then(|()| out.flush()) {
            Err(cause) if cause.kind() != ErrorKind::BrokenPipe => Err(error!(
                Storage,
                "Cannot write the output: {cause}; check the free space.",
                "无法写出结果：{cause}；请检查剩余空间。"
            )),
            _ => Ok(()),
        }
    }

    /// Goes on only after a typed yes, unless `--yes` gave it already.
    pub async fn confirm(&self, question: &Text, yes: bool) -> Result<()> {
        if yes || self.ask(question).await {
            return Ok(());
        }
        Err(error!(
            Cancelled,
            "Nothing was changed; answer y, or pass --yes, to go ahead.",
            "未做任何更改；如需继续，请回答 y 或加上 --yes。"
        ))
    }

    /// No answer means no.
    pub async fn ask(&self, question: &Text) -> bool {
        self.clear_progress();
        let _ = write!(io::stderr(), "{} [y/N] ", inert(self.words(question)));
        // On a thread of its own, so that Ctrl-C still works at the prompt.
        let (sender, answer) = tokio::sync::oneshot::channel();
        std::thread::spawn(move || sender.send(io::stdin().lines().next().and_then(io::Result::ok)));
        let answer = tokio::select! {
            answer = answer => answer.ok().flatten(),
            () = crate::signals::stopping() => None,
        };
        if answer.is_none() {
            self.aside("");
        }
        answer.is_some_and(|answer| matches!(answer.trim().to_lowercase().as_str(), "y" | "yes" | "是"))
    }

    pub fn clear_progress(&self) {
        self.bar.clear();
    }
}

fn json_lines<T: Serialize>(values: impl IntoIterator<Item = T>, mut lines: Vec<u8>) -> io::Result<Vec<u8>> {
    for value in values {
        json::write_line(&value, &mut lines)?;
    }
    if io::stdout().is_terminal() {
        lines = inert(&String::from_utf8_lossy(&lines)).into_owned().into();
    }
    Ok(lines)
}
