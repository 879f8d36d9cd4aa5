//! The one call from a source to the conversations in it, which the page, the command line and the package share.

mod files;
mod helpers;
mod incremental;
mod opik;

use std::rc::Rc;

use serde::{Deserialize, Serialize};

pub use incremental::Watermark;
pub use opik::Query;

use crate::conversation::{Collector, Conversation, Options, Preview};
use crate::ports::Input;
use crate::source::opik::Client;
use crate::source::{self, BytesInput, Place, Problems};
use crate::task::Monitor;
use crate::{Result, Text, error};

/// Enough to fill a screen and scroll, and few enough to merge again at no cost.
const EARLY_TRACES: usize = 2_000;

#[derive(Clone)]
pub enum Source {
    /// Read as one set. Progress counts bytes.
    Files(Vec<Rc<dyn Input>>),
    /// Progress counts traces.
    Opik(Client, Query),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Loaded {
    pub preview: Preview,
    /// What could not be read. A command that leaves any has not done all that it was asked.
    pub problems: Problems,
    /// What a lossy export lacks, and which files were passed over.
    pub warnings: Vec<Text>,
    /// For [`Query::since`], once every conversation here has been imported.
    pub watermarks: Vec<Watermark>,
}

/// Is shown the first conversations a few times while the rest is read. They may yet grow or merge.
pub type Early<'a> = &'a dyn Fn(Vec<Conversation>);

impl Source {
    pub fn sample() -> Self {
        Self::Files(vec![Rc::new(BytesInput::new("sample.jsonl", source::SAMPLE))])
    }
}

pub async fn load(
    source: &Source,
    options: &Options,
    monitor: &Monitor,
    early: Option<Early<'_>>,
) -> Result<Loaded> {
    let glimpses = Glimpses { early, shown: 0 };
    let work = async {
        match source {
            Source::Files(inputs) => files::load(inputs, options, monitor, glimpses).await,
            Source::Opik(client, query) => opik::load(client, query, options, monitor, glimpses).await,
        }
    };
    monitor.unless_cancelled(work).await
}

/// As [`load`], for a host that is to carry no network code.
pub async fn load_files(inputs: &[Rc<dyn Input>], options: &Options, monitor: &Monitor) -> Result<Loaded> {
    monitor.unless_cancelled(files::load(inputs, options, monitor, Glimpses { early: None, shown: 0 })).await
}

/// Reads again, as JSON text, the trace or span at a place that the preview gave for the trace `trace_id`.
pub async fn raw_record(source: &Source, place: Place, trace_id: &str) -> Result<String> {
    let found = match source {
        Source::Files(inputs) => match inputs.get(place.input as usize) {
            Some(input) => source::files::reread(&**input, place).await?,
            None => None,
        },
        Source::Opik(client, _) => client.reread(trace_id, place).await?,
    };
    found.ok_or_else(|| {
        error!(
            NotFound,
            "Trace {trace_id} is no longer where it was read; load the source again.",
            "trace {trace_id} 已不在原来的位置；请重新加载数据源。"
        )
    })
}

struct Glimpses<'a> {
    early: Option<Early<'a>>,
    shown: usize,
}

impl Glimpses<'_> {
    fn offer(&mut self, collector: &Collector) {
        if let Some(show) = self.early
            && self.shown < EARLY_TRACES
            && collector.traces() > self.shown * 4
        {
            self.shown = collector.traces();
            show(collector.early(EARLY_TRACES));
        }
    }
}
