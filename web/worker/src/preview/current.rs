//! The one source that is being previewed.

use std::cell::RefCell;
use std::rc::Rc;

use memferry_core::job::{JobSpec, Records};
use memferry_core::sources;
use memferry_core::{Error, ErrorCode, Result, Text, text};

use super::traces::{TraceView, nothing_loaded};
use crate::ports::BrowserPorts;

#[derive(Default)]
pub struct CurrentPreview(RefCell<Option<Rc<Loaded>>>);

pub struct Loaded {
    /// With the ports and `only_new`, all that it takes to read the source again.
    pub spec: JobSpec,
    pub ports: BrowserPorts,
    pub only_new: bool,
    pub shown: Shown,
}

pub enum Shown {
    Traces(Rc<TraceView>),
    Records(Rc<Records>),
}

impl Shown {
    /// Refuses further files that bring nothing, or that would turn the preview into one of another kind.
    pub fn expect_gain_over(&self, earlier: &Self) -> Result<()> {
        let fault = match (self, earlier) {
            (Self::Traces(now), Self::Traces(then)) => {
                let (now, then) = (&now.all()?.loaded, &then.all()?.loaded);
                let mut faults =
                    complaints(now).filter(|fault| complaints(then).all(|known| known != *fault));
                (now.preview == then.preview).then(|| faults.next().cloned().unwrap_or_else(nothing_to_add))
            }
            (Self::Records(now), Self::Records(then)) => {
                let good = |records: &Records| {
                    records.preview.memories + records.preview.messages + records.preview.filtered_out
                };
                (good(now) <= good(then) && now.preview.failures.count > then.preview.failures.count)
                    .then(nothing_to_add)
            }
            _ => Some(nothing_to_add()),
        };
        fault.map_or(Ok(()), |fault| Err(Error::new(ErrorCode::BadInput, fault)))
    }
}

fn complaints(read: &sources::Loaded) -> impl Iterator<Item = &Text> {
    read.problems.listed.iter().map(|problem| &problem.message).chain(&read.warnings)
}

fn nothing_to_add() -> Text {
    text!(
        "Those files add nothing to this preview; start over to read them by themselves.",
        "这些文件中没有可加入当前预览的内容；如需单独读取，请重新开始。"
    )
}

impl CurrentPreview {
    pub fn get(&self) -> Result<Rc<Loaded>> {
        self.0.borrow().clone().ok_or_else(nothing_loaded)
    }

    pub fn traces(&self) -> Result<Rc<TraceView>> {
        if let Shown::Traces(view) = &self.get()?.shown { Ok(view.clone()) } else { Err(nothing_loaded()) }
    }

    pub fn records(&self) -> Result<Rc<Records>> {
        if let Shown::Records(records) = &self.get()?.shown {
            Ok(records.clone())
        } else {
            Err(nothing_loaded())
        }
    }

    /// Conversations keep the ticks that they had.
    pub fn set(&self, loaded: Option<Loaded>) {
        if let (Ok(earlier), Some(Loaded { shown: Shown::Traces(view), .. })) = (self.traces(), &loaded) {
            view.keep_ticks_of(&earlier);
        }
        self.0.replace(loaded.map(Rc::new));
    }
}
