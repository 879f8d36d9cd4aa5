//! Builds the npm package: the wasm, types from the Rust types, and the TypeScript around them.

use std::path::PathBuf;

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::programs::cargo;
use crate::wasm::{self, Glue, Profile};
use crate::{paths, setup};

/// Each crate, and the name of its module.
const MODULES: [(&str, &str); 2] = [("memferry-js-preview", "preview"), ("memferry-js-full", "full")];
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Returns the tarball.
pub fn build(sh: &Shell, profile: Profile) -> Result<PathBuf> {
    setup::wasm_target(sh)?;
    setup::node(sh)?;
    let generated = paths::root().join("core/js/ts/generated");
    let stage = paths::target().join("npm");
    sh.remove_path(&stage)?;

    wasm::build(sh, &MODULES.map(|(package, _)| package), profile)?;
    for (package, name) in MODULES {
        wasm::bind(sh, package, profile, Glue::Module, name, &generated)?;
    }
    let types = cargo(sh, "run --quiet --package memferry-js --features typescript --bin types").read()?;
    sh.write_file(generated.join("types.ts"), types)?;
    cmd!(sh, "tsc --project core/js --outDir {stage}").run()?;

    let staged = sh.create_dir(stage.join("generated"))?;
    for (_, name) in MODULES {
        for suffix in [".js", ".d.ts", "_bg.wasm"] {
            sh.copy_file(generated.join(format!("{name}{suffix}")), &staged)?;
        }
    }
    for file in ["core/js/package.json", "core/js/README.md", "docs/embedding.md", "LICENSE"] {
        sh.copy_file(file, &stage)?;
    }
    let dist = sh.create_dir(paths::dist())?;
    let _in_stage = sh.push_dir(&stage);
    cmd!(sh, "npm pkg set version={VERSION}").run()?;
    Ok(dist.join(cmd!(sh, "npm pack --silent --pack-destination {dist}").read()?))
}
