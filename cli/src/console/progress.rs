//! The progress bar. It draws only when standard error is a terminal.

use std::cell::RefCell;

use indicatif::{ProgressBar, ProgressStyle};
use memferry_core::monitor::{Progress, Stage};
use memferry_core::{Language, Text, text};

#[derive(Default)]
pub struct Bar(RefCell<Option<(Stage, ProgressBar)>>);

impl Bar {
    pub fn show(&self, progress: Progress, language: Language) {
        // The writes go on after a wait for the pipeline, so their bar keeps its rate and time left.
        let mut current = self.0.borrow_mut();
        if let (Stage::Extracting, Some((Stage::Writing, bar))) = (progress.stage, &*current) {
            return bar.set_prefix(label(Stage::Extracting).get(language).to_owned());
        }
        current.take_if(|(stage, _)| *stage != progress.stage).inspect(|(_, bar)| bar.finish_and_clear());
        let (_, bar) = current.get_or_insert_with(|| (progress.stage, new_bar(progress)));
        if bar.is_hidden() {
            return;
        }
        bar.update(|state| {
            state.set_pos(progress.done);
            state.set_len(progress.total.unwrap_or(progress.done));
        });
        let label = label(progress.stage);
        if bar.prefix() != label.get(language) {
            bar.set_prefix(label.get(language).to_owned());
        }
    }

    /// As the core judges it, which knows of waits that the bar's own rate does not.
    pub fn show_time_left(&self, seconds: u64, language: Language) {
        let Some((_, bar)) = &*self.0.borrow() else { return };
        let left = match seconds.div_ceil(60) {
            minutes @ 2.. => text!("about {minutes} min left", "约剩 {minutes} 分钟"),
            _ => text!("about {seconds} s left", "约剩 {seconds} 秒"),
        };
        bar.set_message(left.get(language).to_owned());
    }

    /// Takes the bar off the screen while `print` runs.
    pub fn suspend<T>(&self, print: impl FnOnce() -> T) -> T {
        match &*self.0.borrow() {
            Some((_, bar)) => bar.suspend(print),
            None => print(),
        }
    }

    pub fn clear(&self) {
        self.0.take().inspect(|(_, bar)| bar.finish_and_clear());
    }
}

fn new_bar(progress: Progress) -> ProgressBar {
    let template = match (progress.stage, progress.total) {
        (_, None) => "{prefix:10} {spinner} {human_pos}",
        // Reading counts bytes or traces, depending on the source.
        (Stage::Reading, _) => "{prefix:10} {wide_bar} {percent:>3}%  {eta}",
        (Stage::Writing, _) => "{prefix:10} {wide_bar} {human_pos}/{human_len}  {per_sec:0}  {msg}",
        _ => "{prefix:10} {wide_bar} {human_pos}/{human_len}  {per_sec:0}  {eta}",
    };
    let style = ProgressStyle::with_template(template).expect("the templates are well formed");
    ProgressBar::no_length().with_style(style.progress_chars("━╸ "))
}

fn label(stage: Stage) -> Text {
    match stage {
        Stage::Reading => text!("Reading", "读取中"),
        Stage::Comparing => text!("Comparing", "比对中"),
        Stage::Writing => text!("Writing", "写入中"),
        Stage::Extracting => text!("Extracting", "提取中"),
        Stage::Verifying => text!("Verifying", "校验中"),
        Stage::Removing => text!("Removing", "删除中"),
    }
}
