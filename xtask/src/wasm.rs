//! Turns a `cdylib` crate into a WebAssembly module and its JavaScript glue.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use wasm_bindgen_cli_support::Bindgen;
use xshell::{Shell, cmd};

use crate::paths;
use crate::programs::{self, cargo};

pub const TARGET: &str = "wasm32-unknown-unknown";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Profile {
    Dev,
    Release,
    /// As `Release`, but a little slower and smaller.
    Small,
}

impl Profile {
    pub fn name(self) -> &'static str {
        match self {
            Self::Dev => "dev",
            Self::Release => "wasm",
            Self::Small => "wasm-small",
        }
    }

    fn folder(self) -> &'static str {
        if self == Self::Dev { "debug" } else { self.name() }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Glue {
    /// An ES module with type declarations. The caller says where the wasm is.
    Module,
    /// A classic script that defines `wasm_bindgen`: the only kind that a `file://` page can run in a worker.
    Script,
}

pub fn build(sh: &Shell, package: &str, profile: Profile) -> Result<()> {
    // Checking UTF-8 and finding line ends are several times faster with it. Chrome 96, Firefox 89
    // and Safari 16.4 run the result.
    let simd = format!("--config=target.{TARGET}.rustflags=['-Ctarget-feature=+simd128']");
    Ok(cargo(sh, "build --lib")
        .args((profile != Profile::Dev).then_some(simd))
        .args(["--target", TARGET, "--profile", profile.name(), "--package", package])
        .run()?)
}

/// Writes `NAME.js` and `NAME_bg.wasm` (for a module, `NAME.d.ts` too) of a package that `build` has built.
pub fn bind(sh: &Shell, package: &str, profile: Profile, glue: Glue, name: &str, out: &Path) -> Result<()> {
    let built = paths::target().join(TARGET).join(profile.folder());
    let input = built.join(package.replace('-', "_")).with_extension("wasm");
    ensure!(input.exists(), "{package} gave no wasm: its crate-type must include \"cdylib\"");

    let cache = built.join("bound").join(name);
    let optimise = profile != Profile::Dev && programs::find(sh, "wasm-opt").is_some();
    let modified = |path: &Path| path.metadata()?.modified();
    let recipe = format!("{:?} {:?} {optimise}", modified(&input)?, modified(&std::env::current_exe()?)?);
    let stamp = cache.with_extension("stamp");
    if sh.read_file(&stamp).ok().as_ref() != Some(&recipe) {
        sh.remove_path(&stamp)?;
        sh.remove_path(&cache)?;
        generate(&input, profile == Profile::Dev, glue, name, &cache)
            .with_context(|| format!("wasm-bindgen on {package}"))?;
        if optimise {
            let wasm = cache.join(format!("{name}_bg.wasm"));
            // Inlining every function that has one caller makes some so large that a browser is slow to optimise them.
            cmd!(sh, "wasm-opt -O --one-caller-inline-max-function-size 50 {wasm} -o {wasm}").run()?;
        }
        sh.write_file(&stamp, recipe)?;
    }
    sh.create_dir(out)?;
    for file in sh.read_dir(&cache)? {
        sh.copy_file(file, out)?;
    }
    Ok(())
}

fn generate(input: &Path, keep_names: bool, glue: Glue, name: &str, out: &Path) -> Result<()> {
    Bindgen::new()
        .input_path(input)
        .out_name(name)
        .web(glue == Glue::Module)?
        .no_modules(glue == Glue::Script)?
        .typescript(glue == Glue::Module)
        .omit_default_module_path(true)
        .demangle(keep_names)
        .remove_name_section(!keep_names)
        .remove_producers_section(true)
        .generate(out)
}
