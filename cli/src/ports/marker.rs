//! Tells the next process that this one left a write unfinished, whatever its state file, by an empty
//! file beside the store's lock.

use std::fs::{self, File};
use std::path::PathBuf;

use memferry_core::ports::Marker;
use memferry_core::stores::Destination;

use super::lock::store_file;

pub struct MarkerFile(PathBuf);

impl MarkerFile {
    pub fn of(store: &Destination) -> Self {
        Self(store_file(store, "writing"))
    }
}

impl Marker for MarkerFile {
    fn is_set(&self) -> bool {
        self.0.exists()
    }

    fn set(&self, is_set: bool) {
        if is_set { File::create_new(&self.0).map(drop) } else { fs::remove_file(&self.0) }.ok();
    }
}
