//! Lints and tests. Every step runs even after one has failed, so that one run shows all that is wrong.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use xshell::{Shell, cmd};

use crate::programs::cargo;
use crate::{binary, dist, page, paths, setup, wasm};

/// Folders of `tests/` that Node runs.
const NODE_SUITES: [&str; 4] = ["browser", "deployment", "package", "docs"];
/// Three release builds from nothing, so it runs only when named.
const INSTALL_SUITE: &str = "install";
/// One selection for building and testing, so that cargo resolves features, and compiles each library, once.
/// What it leaves out runs only as wasm, and is tested through Node.
const NATIVE: &str = "--workspace --exclude xtask --exclude memferry-page --exclude memferry-worker \
                      --exclude memferry-web-* --exclude memferry-js --exclude memferry-js-*";
const WASM: &str = "-p memferry-page -p memferry-worker -p memferry-js* -p memferry-web-* -p memferry-core \
                    -p memferry-base -p memferry-json -p memferry-reading";

pub fn lint(sh: &Shell) -> Result<()> {
    setup::wasm_target(sh)?;
    setup::tools(sh, &[setup::ACTIONLINT, setup::SHELLCHECK])?;
    setup::node(sh)?;
    let clippy =
        |selection: &str| cargo(sh, &format!("clippy --locked {selection} -- --deny warnings")).run();
    let mut steps = Steps::default();
    steps.run("rustfmt", || cargo(sh, "fmt --all --check").run());
    steps.run("oxlint", || cmd!(sh, "oxlint --deny-warnings").run());
    steps.run("tsc, page", || cmd!(sh, "tsc --noEmit --project web/boot").run());
    steps.run("tsc, package", || cmd!(sh, "tsc --noEmit --project core/js").run());
    steps.run("shellcheck", || cmd!(sh, "shellcheck .ci/run").run());
    steps.run("actionlint", || cmd!(sh, "actionlint .github/workflows/ci.yml").run());
    steps.run("clippy, native", || clippy(&format!("--all-targets {NATIVE}")));
    steps.run("clippy, xtask", || clippy("--package xtask"));
    // The profile that ships, so that Leptos's macros are compiled once for both.
    steps.run("clippy, wasm", || clippy(&format!("--lib --profile wasm --target {} {WASM}", wasm::TARGET)));
    steps.finish()
}

pub fn test(sh: &Shell, named: &[&str]) -> Result<()> {
    let all = [&["rust"][..], &NODE_SUITES].concat();
    if let Some(unknown) = named.iter().find(|&name| !all.contains(name) && *name != INSTALL_SUITE) {
        bail!("There is no suite {unknown}; choose from {}, {INSTALL_SUITE}", all.join(", "));
    }
    let suites = if named.is_empty() { &all[..] } else { named };
    let node_suites: Vec<&str> = suites.iter().copied().filter(|&suite| suite != "rust").collect();

    let mut steps = Steps::default();
    setup::tools(sh, &[setup::SEAWEEDFS, setup::NGINX])?;
    if !node_suites.is_empty() {
        setup::node(sh)?;
        setup::browsers(sh)?;
        if suites.contains(&INSTALL_SUITE) {
            dist::all(sh)?;
        }
        sh.set_var(binary::PAGE_VARIABLE, dist::web(sh)?);
        if suites.contains(&"browser") {
            page::conformance(sh)?;
        }
        steps.run("sizes", || dist::check_sizes(sh));
        cargo(sh, &format!("build --locked --bins {NATIVE}")).run()?;
    }
    if suites.contains(&"rust") {
        steps.run("rust", || cargo(sh, &format!("test --locked --no-fail-fast {NATIVE}")).run());
    }
    for suite in node_suites {
        steps.run(suite, || -> Result<()> {
            let files = test_files(sh, &paths::root().join("tests").join(suite))?;
            ensure!(!files.is_empty(), "tests/{suite} holds no *.test.mjs");
            Ok(cmd!(sh, "node --test --test-reporter=spec {files...}").quiet().run()?)
        });
    }
    steps.finish()
}

fn test_files(sh: &Shell, folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in sh.read_dir(folder)? {
        if path.is_dir() && !path.ends_with("node_modules") {
            files.extend(test_files(sh, &path)?);
        } else if path.to_string_lossy().ends_with(".test.mjs") {
            files.push(path);
        }
    }
    Ok(files)
}

#[derive(Default)]
struct Steps {
    summary: String,
    failed: Vec<String>,
}

impl Steps {
    fn run<E: Into<anyhow::Error>>(&mut self, name: &str, step: impl FnOnce() -> Result<(), E>) {
        let started = Instant::now();
        let outcome = match step() {
            Ok(()) => "ok",
            Err(error) => {
                eprintln!("{:#}", error.into());
                self.failed.push(name.to_owned());
                "FAILED"
            }
        };
        self.summary += &format!("\n{outcome:>6}  {name} ({} s)", started.elapsed().as_secs());
    }

    fn finish(self) -> Result<()> {
        eprintln!("{}", self.summary);
        ensure!(self.failed.is_empty(), "Failed: {}", self.failed.join("; "));
        Ok(())
    }
}
