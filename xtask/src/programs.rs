//! Finding and running other programs.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::{Cmd, Shell};

pub fn find(sh: &Shell, name: &str) -> Option<PathBuf> {
    let name = format!("{name}{}", env::consts::EXE_SUFFIX);
    env::split_paths(&sh.var_os("PATH")?).map(|folder| folder.join(&name)).find(|path| path.is_file())
}

pub fn prefer(sh: &Shell, folder: &Path) -> Result<()> {
    let path = sh.var_os("PATH").unwrap_or_default();
    sh.set_var("PATH", env::join_paths([folder.to_owned()].into_iter().chain(env::split_paths(&path)))?);
    Ok(())
}

/// Cargo as if run by hand. Some build scripts watch the variables that `cargo run` set for xtask,
/// and would be rebuilt whenever one switches between `cargo` and `cargo xtask`.
pub fn cargo<'a>(sh: &'a Shell, words: &str) -> Cmd<'a> {
    let is_ours =
        |name: &str| name == "CARGO" || name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    env::vars_os()
        .filter(|(name, _)| name.to_str().is_some_and(is_ours))
        .fold(sh.cmd("cargo"), |command, (name, _)| command.env_remove(name))
        .args(words.split_whitespace())
}
