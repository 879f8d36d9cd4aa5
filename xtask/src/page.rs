//! Builds the page: a folder that any static host can serve from any path.

use std::path::PathBuf;

use anyhow::Result;
use xshell::Shell;

use crate::paths;
use crate::wasm::{self, Glue, Profile};

pub const PACKAGES: [&str; 2] = ["memferry-page", "memferry-worker"];

/// Returns the folder.
pub fn build(sh: &Shell, profile: Profile) -> Result<PathBuf> {
    wasm::build(sh, &PACKAGES, profile)?;
    let site = paths::target().join("page");
    sh.remove_path(&site)?;
    for (package, name, boot) in
        [(PACKAGES[0], "page", &["hosted", "page"][..]), (PACKAGES[1], "worker", &["worker"])]
    {
        wasm::bind(sh, package, profile, Glue::Script, name, &site)?;
        std::fs::rename(site.join(format!("{name}_bg.wasm")), site.join(format!("{name}.wasm")))?;
        let script = site.join(format!("{name}.js"));
        sh.write_file(&script, sh.read_file(&script)? + &bootstrap(sh, boot)?)?;
    }
    sh.write_file(site.join("style.css"), styles(sh)?)?;
    sh.copy_file("index.html", &site)?;
    sh.copy_file("web/page/icon.svg", &site)?;
    eprintln!("The page is in {}", site.display());
    Ok(site)
}

/// These files use no type syntax, so building the page needs no TypeScript compiler.
pub fn bootstrap(sh: &Shell, names: &[&str]) -> Result<String> {
    names.iter().map(|name| Ok(format!("\n{}", sh.read_file(format!("web/boot/{name}.ts"))?))).collect()
}

fn styles(sh: &Shell) -> Result<String> {
    sh.read_dir("web/page/styles")?.iter().map(|sheet| Ok(sh.read_file(sheet)?)).collect()
}
