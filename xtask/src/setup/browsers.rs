//! Chromium and Firefox. Tests find them through `CHROMIUM` and `FIREFOX`, or on the PATH.

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::{paths, programs};

const CHROMIUM: [&str; 3] = ["chromium", "chromium-browser", "google-chrome"];
const FIREFOX: [&str; 2] = ["firefox-esr", "firefox"];

/// Needs `setup::node` first.
pub fn browsers(sh: &Shell) -> Result<()> {
    let lacks = |variable: &str, names: &[&str]| {
        sh.var_os(variable).is_none() && names.iter().all(|name| programs::find(sh, name).is_none())
    };
    let missing: Vec<&str> = [("CHROMIUM", &CHROMIUM[..]), ("FIREFOX", &FIREFOX)]
        .into_iter()
        .filter(|(variable, names)| lacks(variable, names))
        .map(|(_, names)| names[0])
        .collect();
    if !missing.is_empty() && can_use_apt(sh) {
        eprintln!("Installing {} for the whole system, with apt-get", missing.join(" and "));
        if let Err(error) = apt_get(sh, &missing) {
            eprintln!("{error}; installing into {} instead", paths::tools().display());
        }
    }
    if lacks("FIREFOX", &FIREFOX) {
        super::tools(sh, &[super::FIREFOX])?;
    }
    if lacks("CHROMIUM", &CHROMIUM) {
        playwright_chromium(sh)
            .context("Cannot download Chromium; install it, or set CHROMIUM to its path")?;
    }
    Ok(())
}

fn can_use_apt(sh: &Shell) -> bool {
    programs::find(sh, "apt-get").is_some() && cmd!(sh, "id -u").read().is_ok_and(|id| id == "0")
}

fn apt_get(sh: &Shell, packages: &[&str]) -> xshell::Result<()> {
    let _quiet = sh.push_env("DEBIAN_FRONTEND", "noninteractive");
    cmd!(sh, "apt-get update -qq").run()?;
    cmd!(sh, "apt-get install -qq --yes --no-install-recommends {packages...}").ignore_stdout().run()
}

/// conda-forge has no Chromium.
fn playwright_chromium(sh: &Shell) -> xshell::Result<()> {
    let _folder = sh.push_env("PLAYWRIGHT_BROWSERS_PATH", paths::tools().join("browsers"));
    cmd!(sh, "playwright-core install --no-shell chromium").run()?;
    let script = "require('playwright-core').chromium.executablePath()";
    sh.set_var("CHROMIUM", cmd!(sh, "node --print {script}").read()?);
    Ok(())
}
