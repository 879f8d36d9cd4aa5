//! Why a file could not be read or written.

use std::io;
use std::path::Path;

use memferry_core::{Error, error};

pub fn cannot_read(path: &Path, cause: &io::Error) -> Error {
    let path = path.display();
    error!(
        BadInput,
        "Cannot read {path}: {cause}; check the path and its permissions.",
        "无法读取 {path}：{cause}；请检查路径及其权限。"
    )
}

pub fn cannot_write(path: &Path, cause: &io::Error) -> Error {
    let path = path.display();
    error!(
        Storage,
        "Cannot write {path}: {cause}; check the path, its permissions and the free space, then run this again.",
        "无法写入 {path}：{cause}；请检查路径、权限和剩余空间，然后重新运行。"
    )
}
