//! The project's chores. `cargo xtask` lists them.

mod page;
mod paths;
mod wasm;

use std::process::ExitCode;

use anyhow::{Result, bail};
use xshell::Shell;

use crate::wasm::Profile;

const USAGE: &str = "\
Usage: cargo xtask COMMAND

  page [--dev]   Build the page into target/page";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match run(&arguments.iter().map(String::as_str).collect::<Vec<_>>()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: &[&str]) -> Result<()> {
    let sh = &Shell::new()?;
    sh.change_dir(paths::root());
    sh.set_var("CARGO_TARGET_DIR", paths::target());
    match arguments {
        ["page"] => page::build(sh, Profile::Release).map(drop),
        ["page", "--dev"] => page::build(sh, Profile::Dev).map(drop),
        _ => bail!(USAGE),
    }
}
