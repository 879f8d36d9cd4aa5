//! The project's chores. `cargo xtask` lists them.

mod bench;
mod binary;
mod check;
mod dist;
mod package;
mod page;
mod paths;
mod programs;
mod setup;
mod wasm;

use std::process::ExitCode;

use anyhow::{Result, bail};
use xshell::Shell;

use crate::wasm::Profile;

const USAGE: &str = "\
Usage: cargo xtask COMMAND

  start [ARGUMENTS]  Build target/release/memferry with the page inside, and run `memferry serve ARGUMENTS`
  test [SUITE...]    Run the tests: rust, browser, deployment, package, docs; and, when named, install
  lint               Run rustfmt, clippy, oxlint, tsc, shellcheck and actionlint
  page [--dev]       Build the page into target/page
  package [--dev]    Build the npm package into dist/
  dist               Build everything that is released into dist/
  bench [--help]     Time every path against its peer

Each command first installs what it needs and the machine lacks.";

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
    setup::activate(sh)?;
    match arguments {
        ["start", "--", rest @ ..] | ["start", rest @ ..] => binary::start(sh, rest),
        ["test", suites @ ..] => check::test(sh, suites),
        ["lint"] => check::lint(sh),
        ["page"] | ["page", "--dev"] => {
            setup::wasm_target(sh)?;
            page::build(sh, if arguments.contains(&"--dev") { Profile::Dev } else { Profile::Release })
                .map(drop)
        }
        ["package"] => {
            setup::tools(sh, &[setup::WASM_OPT])?;
            package::build(sh, Profile::Release).map(drop)
        }
        ["package", "--dev"] => package::build(sh, Profile::Dev).map(drop),
        ["dist"] => dist::all(sh),
        ["bench", rest @ ..] => bench::run(sh, rest),
        [] | ["help" | "--help" | "-h"] => {
            println!("{USAGE}");
            Ok(())
        }
        _ => bail!(USAGE),
    }
}
