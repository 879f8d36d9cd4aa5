//! Chromium and Firefox. Tests find them through `CHROMIUM` and `FIREFOX`, or on the PATH.

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::programs;

const CHROMIUM: [&str; 3] = ["chromium", "chromium-browser", "google-chrome"];
const FIREFOX: [&str; 2] = ["firefox-esr", "firefox"];

pub fn browsers(sh: &Shell) -> Result<()> {
    let lacks = |variable: &str, names: &[&str]| {
        sh.var_os(variable).is_none() && names.iter().all(|name| programs::find(sh, name).is_none())
    };
    // conda-forge has no Chromium.
    if lacks("CHROMIUM", &CHROMIUM) {
        apt_get(sh, "chromium")
            .context("The tests need Chromium; install it, or set CHROMIUM to its path")?;
    }
    // conda-forge's Firefox needs no root, but relies on desktop libraries that apt-get would bring along.
    if lacks("FIREFOX", &FIREFOX) && !(is_root(sh) && apt_get(sh, "firefox-esr").is_ok()) {
        super::tools(sh, &[super::FIREFOX])?;
    }
    Ok(())
}

fn is_root(sh: &Shell) -> bool {
    cmd!(sh, "id -u").read().is_ok_and(|id| id == "0")
}

fn apt_get(sh: &Shell, package: &str) -> Result<()> {
    programs::find(sh, "apt-get").context("there is no apt-get")?;
    let launcher: &[&str] = if is_root(sh) { &[] } else { &["sudo"] };
    eprintln!("Installing {package} for the whole system, with apt-get");
    cmd!(sh, "env {launcher...} apt-get update -qq").run()?;
    let install = cmd!(sh, "env {launcher...} apt-get install -qq --yes --no-install-recommends {package}");
    Ok(install.env("DEBIAN_FRONTEND", "noninteractive").ignore_stdout().run()?)
}
