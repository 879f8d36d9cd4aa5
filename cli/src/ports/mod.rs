//! The core's ports on an operating system.

mod clock;
mod http;
mod input;
mod lock;
mod output;
mod state_file;
mod marker;

use std::io;
use std::path::Path;
use std::rc::Rc;

use memferry_core::ports::Host;
use memferry_core::{Error, error};

pub use http::{Network, unreachable};
pub use input::{open_file, open_path};
pub use lock::{Access, lock_store};
pub use output::{Directory, FileOutput, NeverEmpty, keep_apart, nothing_to_save};
pub use state_file::StateFile;
pub use marker::MarkerFile;

pub fn host() -> Host {
    Host { http: Rc::new(Network::default()), clock: Rc::new(clock::SystemClock) }
}

fn cannot_read(path: &Path, cause: &io::Error) -> Error {
    let path = path.display();
    error!(
        BadInput,
        "Cannot read {path}: {cause}; check the path and its permissions.",
        "无法读取 {path}：{cause}；请检查路径及其权限。"
    )
}

fn cannot_write(path: &Path, cause: &io::Error) -> Error {
    let path = path.display();
    error!(
        Storage,
        "Cannot write {path}: {cause}; check the path, its permissions and the free space, then run this again.",
        "无法写入 {path}：{cause}；请检查路径、权限和剩余空间，然后重新运行。"
    )
}
