//! What is loaded, and the page's windows on it.

mod load;
mod raw;
mod replay;
mod traces;

use std::cell::RefCell;
use std::rc::Rc;

use memferry_core::memory::{self, Filter};
use memferry_core::{Error, Result, error};
use memferry_web_protocol::Origin;
use web_sys::Blob;

pub use self::load::{list_projects, load, memory_source, reload};
pub use self::raw::shorten;
pub use self::traces::TraceView;

#[derive(Default)]
pub struct Desk(RefCell<Option<Loaded>>);

#[derive(Clone)]
pub enum Loaded {
    Traces(Rc<TraceView>),
    Memories(Rc<MemoryView>),
}

pub struct MemoryView {
    pub origin: Origin,
    pub files: Vec<Blob>,
    pub source: memory::Source,
    pub filter: Filter,
    pub preview: Rc<memory::Preview>,
}

impl Desk {
    pub fn get(&self) -> Result<Loaded> {
        self.0.borrow().clone().ok_or_else(nothing_loaded)
    }

    pub fn traces(&self) -> Result<Rc<TraceView>> {
        match self.get()? {
            Loaded::Traces(view) => Ok(view),
            Loaded::Memories(_) => Err(nothing_loaded()),
        }
    }

    pub fn memories(&self) -> Result<Rc<MemoryView>> {
        match self.get()? {
            Loaded::Memories(view) => Ok(view),
            Loaded::Traces(_) => Err(nothing_loaded()),
        }
    }

    pub fn set(&self, loaded: Option<Loaded>) {
        self.0.replace(loaded);
    }
}

fn nothing_loaded() -> Error {
    error!(
        NotFound,
        "That is no longer loaded; open the source again.", "该内容已不在预览中；请重新打开数据源。"
    )
}
