//! Packages from conda-forge, which need no root and can live inside the checkout.

use std::env::home_dir;
use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::{paths, programs};

const CLIENTS: [&str; 3] = ["micromamba", "mamba", "conda"];

pub fn install(sh: &Shell, prefix: &str, packages: &[&str]) -> Result<()> {
    let (names, prefix) = (packages.join(", "), paths::tools().join(prefix));
    let client = CLIENTS.iter().find_map(|client| programs::find(sh, client)).with_context(|| {
        format!("This needs {names}; install micromamba (no root needed: https://mamba.readthedocs.io) and run it again")
    })?;
    eprintln!("Installing {names} from conda-forge into {}", prefix.display());
    let action = if prefix.join("conda-meta").is_dir() { "install" } else { "create" };
    // The client writes into the home folder, so it gets one of its own, and only reads the user's mirrors.
    let cache = sh.create_dir(paths::tools().join("conda-cache"))?;
    let settings = sh.var_os("CONDARC").map(PathBuf::from).or_else(|| Some(home_dir()?.join(".condarc")));
    cmd!(sh, "{client} {action} --yes --prefix {prefix} --override-channels -c conda-forge {packages...}")
        .env("MAMBA_ROOT_PREFIX", &cache)
        .env("XDG_CACHE_HOME", &cache)
        .env("HOME", &cache)
        .envs(settings.filter(|file| file.exists()).map(|file| ("CONDARC", file)))
        .ignore_stdout()
        .run()
        .with_context(|| format!("Cannot install {names}; check the network, or install it yourself"))
}
