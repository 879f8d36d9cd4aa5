//! The page's files: those built into the binary, or a folder's while working on the page.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use axum::body::Bytes;
use axum::extract::State;
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use memferry_core::{Result, error};
use walkdir::WalkDir;

use super::Shared;
use crate::environment::variable;

mod built_in {
    include!(concat!(env!("OUT_DIR"), "/page.rs"));
}

/// All in memory, so that no request ever names a path on disk.
pub struct Page(HashMap<String, Bytes>);

impl Page {
    pub fn load() -> Result<Self> {
        if let Some(folder) = variable("MEMFERRY_PAGE_DIR") {
            return Self::from_folder(Path::new(&folder)).map_err(|cause| {
                error!(
                    NotFound,
                    "Cannot read the page in {folder}: {cause}; correct or unset MEMFERRY_PAGE_DIR.",
                    "无法读取 {folder} 中的页面：{cause}；请修改或取消设置 MEMFERRY_PAGE_DIR。"
                )
            });
        }
        if built_in::FILES.is_empty() {
            return Err(error!(
                NotFound,
                "This binary was built without the page; run `rustup target add wasm32-unknown-unknown` and install it again (in a checkout, `cargo xtask start` does both).",
                "此程序构建时未包含页面；请运行 `rustup target add wasm32-unknown-unknown` 后重新安装（在源码目录中，`cargo xtask start` 会完成这两步）。"
            ));
        }
        Ok(Self(
            built_in::FILES
                .iter()
                .map(|&(name, bytes)| (name.to_owned(), Bytes::from_static(bytes)))
                .collect(),
        ))
    }

    fn from_folder(folder: &Path) -> io::Result<Self> {
        let mut files = HashMap::new();
        for entry in WalkDir::new(folder) {
            let entry = entry?;
            if let (true, Ok(name)) = (entry.file_type().is_file(), entry.path().strip_prefix(folder)) {
                files.insert(name.to_string_lossy().replace('\\', "/"), fs::read(entry.path())?.into());
            }
        }
        Ok(Self(files))
    }
}

pub(super) async fn show(State(shared): State<Arc<Shared>>, uri: Uri) -> Response {
    let name = match uri.path().trim_start_matches('/') {
        "" => "index.html",
        name => name,
    };
    let Some(bytes) = shared.page.0.get(name) else { return StatusCode::NOT_FOUND.into_response() };
    let headers = [
        ("content-type", mime_guess::from_path(name).first_raw().unwrap_or("application/octet-stream")),
        ("cache-control", "no-cache"),
        // The page carries the rest of its policy itself; this part counts only as a header.
        ("content-security-policy", "frame-ancestors 'none'"),
        ("referrer-policy", "no-referrer"),
        ("x-content-type-options", "nosniff"),
    ];
    (headers, bytes.clone()).into_response()
}
