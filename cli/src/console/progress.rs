//! The progress bar. It draws only when standard error is a terminal.

use std::cell::RefCell;

use indicatif::{ProgressBar, ProgressStyle};
use memferry_core::monitor::{Pipeline, Progress, Stage};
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

    pub fn show_pipeline(&self, pipeline: &Pipeline, language: Language) {
        let Some((_, bar)) = &*self.0.borrow() else { return };
        let busy: u32 =
            [&pipeline.l1, &pipeline.l2, &pipeline.l3].iter().map(|layer| layer.queued + layer.running).sum();
        bar.set_message(text!("pipeline: {busy} runs", "流水线：{busy} 项").get(language).to_owned());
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
        _ => "{prefix:10} {wide_bar} {human_pos}/{human_len}  {per_sec:0}  {eta}  {msg}",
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
