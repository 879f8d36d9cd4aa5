//! The one source that is being previewed.

use std::cell::RefCell;
use std::rc::Rc;

use memferry_core::Result;
use memferry_core::job::{JobSpec, Records};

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
