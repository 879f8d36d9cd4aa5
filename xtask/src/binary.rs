//! The `memferry` binary with the page inside.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use xshell::Shell;

use crate::programs::cargo;
use crate::wasm::Profile;
use crate::{page, paths, setup};

/// Tells `cli/build.rs` where a built page lies.
pub const PAGE_VARIABLE: &str = "MEMFERRY_BUILT_PAGE";

pub fn build(sh: &Shell, site: &Path) -> Result<PathBuf> {
    cargo(sh, "build --release --package memferry").env(PAGE_VARIABLE, site).run()?;
    Ok(paths::target().join("release/memferry").with_extension(std::env::consts::EXE_EXTENSION))
}

pub fn start(sh: &Shell, arguments: &[&str]) -> Result<()> {
    setup::wasm_target(sh)?;
    let mut serve = Command::new(build(sh, &page::build(sh, Profile::Release)?)?);
    serve.arg("serve").args(arguments);
    // Becoming the server leaves no process in between to swallow a signal.
    #[cfg(unix)]
    return Err(std::os::unix::process::CommandExt::exec(&mut serve).into());
    #[cfg(not(unix))]
    std::process::exit(serve.status()?.code().unwrap_or(1))
}
