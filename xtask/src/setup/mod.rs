//! Installs what a command needs and the machine lacks: into `.tools/`, unless it says otherwise first.

mod browsers;
mod conda;

use std::path::Path;

use anyhow::Result;
use xshell::{Shell, cmd};

pub use browsers::browsers;

use crate::{paths, programs, wasm};

/// Only for a Rust that cannot get the wasm target itself. The target must match its compiler exactly.
const CONDA_RUST: [&str; 2] = ["rust=1.96.0", "rust-std-wasm32-unknown-unknown=1.96.0"];
const OLDEST_NODE: [u32; 2] = [20, 19];

/// A program, and the conda-forge package that has it.
pub struct Tool(&'static str, &'static str);

pub const ACTIONLINT: Tool = Tool("actionlint", "actionlint");
pub const FIREFOX: Tool = Tool("firefox", "firefox");
pub const JQ: Tool = Tool("jq", "jq");
pub const NGINX: Tool = Tool("nginx", "nginx");
pub const NODE: Tool = Tool("node", "nodejs=22");
pub const RCLONE: Tool = Tool("rclone", "rclone");
pub const SEAWEEDFS: Tool = Tool("weed", "seaweedfs");
pub const SHELLCHECK: Tool = Tool("shellcheck", "shellcheck");
pub const WASM_OPT: Tool = Tool("wasm-opt", "binaryen");

/// Puts what earlier runs installed on the PATH.
pub fn activate(sh: &Shell) -> Result<()> {
    for prefix in ["programs", "rust"] {
        programs::prefer(sh, &paths::tools().join(prefix).join("bin"))?;
    }
    Ok(())
}

pub fn wasm_target(sh: &Shell) -> Result<()> {
    let target = wasm::TARGET;
    let is_there = || -> Result<bool> {
        Ok(Path::new(&cmd!(sh, "rustc --print target-libdir --target {target}").read()?).is_dir())
    };
    if is_there()? {
        return Ok(());
    }
    let skip_rustup = sh.var("MEMFERRY_RUST").is_ok_and(|source| source == "conda-forge");
    if !skip_rustup && programs::find(sh, "rustup").is_some() {
        eprintln!("Adding the wasm target to your Rust toolchain (undo: rustup target remove {target})");
        if cmd!(sh, "rustup target add {target}").run().is_ok() && is_there()? {
            return Ok(());
        }
    }
    conda::install(sh, "rust", &CONDA_RUST)
}

pub fn tools(sh: &Shell, tools: &[Tool]) -> Result<()> {
    let missing: Vec<&str> =
        tools.iter().filter(|tool| programs::find(sh, tool.0).is_none()).map(|tool| tool.1).collect();
    if missing.is_empty() { Ok(()) } else { conda::install(sh, "programs", &missing) }
}

/// Node, and the packages of `package-lock.json`.
pub fn node(sh: &Shell) -> Result<()> {
    let version = cmd!(sh, "node --print process.versions.node").read().unwrap_or_default();
    let version: Vec<u32> = version.split('.').filter_map(|part| part.parse().ok()).collect();
    if version[..] < OLDEST_NODE[..] || programs::find(sh, "npm").is_none() {
        conda::install(sh, "programs", &[NODE.1])?;
    }
    sh.set_var("npm_config_cache", paths::tools().join("npm-cache"));
    let (lock, installed) = (sh.read_file("package-lock.json")?, "node_modules/.installed-lock.json");
    if sh.read_file(installed).ok().as_ref() != Some(&lock) {
        cmd!(sh, "npm ci --no-audit --no-fund --ignore-scripts").run()?;
        sh.write_file(installed, lock)?;
    }
    programs::prefer(sh, &paths::root().join("node_modules/.bin"))
}
