//! Packages from conda-forge, which need no root and can live inside the checkout.

use std::env::consts::{ARCH, OS};
use std::env::home_dir;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use xshell::{Shell, cmd};

use crate::{paths, programs};

const MICROMAMBA_RELEASES: &str = "https://github.com/mamba-org/micromamba-releases/releases/latest/download";

pub fn install(sh: &Shell, prefix: &str, packages: &[&str]) -> Result<()> {
    let (micromamba, prefix) = (micromamba(sh)?, paths::tools().join(prefix));
    eprintln!("Installing {} from conda-forge into {}", packages.join(", "), prefix.display());
    let action = if prefix.join("conda-meta").is_dir() { "install" } else { "create" };
    // micromamba writes into the home folder, so it gets one of its own, and only reads the user's mirrors.
    let cache = sh.create_dir(paths::tools().join("conda-cache"))?;
    let settings = sh.var_os("CONDARC").map(PathBuf::from).or_else(|| Some(home_dir()?.join(".condarc")));
    cmd!(sh, "{micromamba} {action} --yes --prefix {prefix} --override-channels -c conda-forge {packages...}")
        .env("MAMBA_ROOT_PREFIX", &cache)
        .env("XDG_CACHE_HOME", &cache)
        .env("HOME", &cache)
        .envs(settings.filter(|file| file.exists()).map(|file| ("CONDARC", file)))
        .ignore_stdout()
        .run()
        .with_context(|| {
            format!("Cannot install {}; check the network, or install it yourself", packages.join(", "))
        })
}

fn micromamba(sh: &Shell) -> Result<PathBuf> {
    let own = paths::tools().join("micromamba");
    if let Some(found) = programs::find(sh, "micromamba").or_else(|| own.exists().then(|| own.clone())) {
        return Ok(found);
    }
    let platform = match (OS, ARCH) {
        ("linux", "x86_64") => "linux-64",
        ("linux", "aarch64") => "linux-aarch64",
        ("macos", "x86_64") => "osx-64",
        ("macos", "aarch64") => "osx-arm64",
        _ => {
            bail!("Tools are installed automatically on Linux and macOS only; docs/development.md lists them")
        }
    };
    let releases = sh.var("MICROMAMBA_RELEASES").unwrap_or_else(|_| MICROMAMBA_RELEASES.to_owned());
    let partial = sh.create_dir(paths::tools())?.join("micromamba.part");
    eprintln!("Downloading micromamba, a package installer, to {}", own.display());
    cmd!(
        sh,
        "curl --fail --silent --show-error --location --output {partial} {releases}/micromamba-{platform}"
    )
    .run()
    .context("Cannot download micromamba; put it on the PATH, or set MICROMAMBA_RELEASES to a mirror")?;
    cmd!(sh, "chmod +x {partial}").quiet().run()?;
    std::fs::rename(&partial, &own)?;
    Ok(own)
}
