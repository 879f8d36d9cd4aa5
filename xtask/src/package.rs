//! Builds the npm package: the wasm, types from the Rust types, and the TypeScript around them.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::programs::cargo;
use crate::wasm::{self, Glue, Profile};
use crate::{paths, setup};

/// Each crate, the name of its module, and the profile that it ships with.
const MODULES: [(&str, &str, Profile); 2] =
    [("memferry-js-preview", "preview", Profile::Release), ("memferry-js-full", "full", Profile::Small)];
/// Generated but committed, so that an editor and `tsc` can check the TypeScript with nothing built.
const DECLARATIONS: [&str; 3] = ["types.ts", "preview.d.ts", "full.d.ts"];
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Returns the tarball.
pub fn build(sh: &Shell, profile: Profile) -> Result<PathBuf> {
    setup::wasm_target(sh)?;
    setup::node(sh)?;
    let generated = paths::root().join("core/js/ts/generated");
    let stage = paths::target().join("npm");
    sh.remove_path(&stage)?;

    let declarations = || DECLARATIONS.map(|name| sh.read_file(generated.join(name)).ok());
    let committed = declarations();
    for (package, name, shipped) in MODULES {
        let profile = if profile == Profile::Dev { profile } else { shipped };
        wasm::build(sh, package, profile)?;
        wasm::bind(sh, package, profile, Glue::Module, name, &generated)?;
        let file = generated.join(format!("{name}.d.ts"));
        sh.write_file(&file, without_raw_exports(&sh.read_file(&file)?))?;
    }
    let types = cargo(sh, "run --quiet --package memferry-js --features typescript --bin types").read()?;
    sh.write_file(generated.join("types.ts"), types)?;
    ensure!(
        sh.var_os("CI").is_none() || declarations() == committed,
        "core/js/ts/generated is out of date; run `cargo xtask package` and commit it"
    );
    cmd!(sh, "tsc --project core/js --outDir {stage}").run()?;

    let staged = sh.create_dir(stage.join("generated"))?;
    for (_, name, _) in MODULES {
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

/// Nothing calls them, and their names hold hashes that differ from one compiler to the next.
fn without_raw_exports(declarations: &str) -> String {
    let is_raw =
        |line: &str| line.trim_start().starts_with("readonly ") && !line.contains("WebAssembly.Memory");
    let (api, loader) = declarations.split_at(declarations.find("export interface InitOutput").unwrap_or(0));
    loader.split_inclusive('\n').filter(|line| !is_raw(line)).fold(api.to_owned(), |text, line| text + line)
}
