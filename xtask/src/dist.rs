//! Builds what is released into `dist/`, and holds it to its size ceilings.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::programs::cargo;
use crate::wasm::Profile;
use crate::{binary, package, page, paths, setup};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const CRATES: [&str; 5] = ["memferry-base", "memferry-json", "memferry-reading", "memferry-core", "memferry"];
// Alarms for growth that nobody meant. They are no reason to replace a library.
const PAGE_CEILING: usize = 2_000_000;
const SINGLE_FILE_CEILING: usize = 4_000_000;
const PREVIEW_WASM_CEILING: usize = 600_000;
const FULL_WASM_CEILING: usize = 1_000_000;
// These three miss their ceilings, which every build says. It fails if one grows past this.
const PAGE_MISS: usize = 2_750_000;
const PREVIEW_WASM_MISS: usize = 730_000;
const FULL_WASM_MISS: usize = 1_720_000;

pub fn all(sh: &Shell) -> Result<()> {
    sh.remove_path(paths::dist())?;
    let site = web(sh)?;
    archive(sh, &site)?;
    crates(sh, &site)?;
    check_sizes(sh)
}

/// The static site, the single file and the npm package. Returns the built page.
pub fn web(sh: &Shell) -> Result<PathBuf> {
    setup::wasm_target(sh)?;
    setup::tools(sh, &[setup::WASM_OPT])?;
    setup::node(sh)?;
    let site = page::build(sh, Profile::Release)?;
    copy_folder(sh, &site, &paths::dist().join("site"))?;
    sh.write_file(paths::dist().join("memferry.html"), page::single_file(sh, &site)?)?;
    package::build(sh, Profile::Release)?;
    Ok(site)
}

pub fn check_sizes(sh: &Shell) -> Result<()> {
    let compressed = |bytes: &[u8]| page::gzip(bytes).map(|gzip| gzip.len());
    let dist = paths::dist();
    let site =
        sh.read_dir(dist.join("site"))?.into_iter().map(|file| compressed(&sh.read_binary_file(file)?));
    let tarball = dist.join(format!("memferry-{VERSION}.tgz"));
    let module = |name: &str| {
        compressed(&cmd!(sh, "tar -xzOf {tarball} package/generated/{name}_bg.wasm").output()?.stdout)
    };
    let sizes = [
        ("the page, gzipped", site.sum::<Result<usize>>()?, PAGE_CEILING, Some(PAGE_MISS)),
        ("memferry.html", sh.read_binary_file(dist.join("memferry.html"))?.len(), SINGLE_FILE_CEILING, None),
        (
            "the package's wasm for previews, gzipped",
            module("preview")?,
            PREVIEW_WASM_CEILING,
            Some(PREVIEW_WASM_MISS),
        ),
        ("the package's wasm for imports, gzipped", module("full")?, FULL_WASM_CEILING, Some(FULL_WASM_MISS)),
    ];
    for (name, size, ceiling, _) in sizes {
        let verdict = if size > ceiling { ": MISSED" } else { "" };
        eprintln!("{name}: {} KB, against a ceiling of {} KB{verdict}", size / 1000, ceiling / 1000);
    }
    for (name, size, ceiling, known_miss) in sizes {
        let most = known_miss.unwrap_or(ceiling);
        ensure!(size <= most, "Too large: {name} may not pass {} KB", most / 1000);
    }
    Ok(())
}

fn archive(sh: &Shell, site: &Path) -> Result<()> {
    let binary = binary::build(sh, site)?;
    let name = format!("memferry-{VERSION}-{}", cmd!(sh, "rustc --print host-tuple").read()?);
    let stage = sh.create_temp_dir()?;
    let (stage, folder) = (stage.path(), sh.create_dir(stage.path().join(&name))?);
    for file in [&binary, Path::new("LICENSE"), Path::new("README.md"), Path::new("README.zh-CN.md")] {
        sh.copy_file(file, &folder)?;
    }
    let shells = [
        ("bash", "memferry.bash"),
        ("zsh", "_memferry"),
        ("fish", "memferry.fish"),
        ("powershell", "memferry.ps1"),
    ];
    for (shell, file) in shells {
        let script = cmd!(sh, "{binary} completions {shell}").output()?.stdout;
        sh.write_file(folder.join("completions").join(file), script)?;
    }
    let archive = paths::dist().join(format!("{name}.tar.gz"));
    Ok(cmd!(sh, "tar -czf {archive} -C {stage} {name}").run()?)
}

/// The crate has none of the page's sources, so it carries the built page.
fn crates(sh: &Shell, site: &Path) -> Result<()> {
    let prebuilt = paths::root().join("cli/page");
    copy_folder(sh, site, &prebuilt)?;
    let packages = CRATES.iter().flat_map(|name| ["--package", name]);
    let packaged = cargo(sh, "package --no-verify --allow-dirty").args(packages).run();
    sh.remove_path(prebuilt)?;
    packaged?;
    for name in CRATES {
        sh.copy_file(paths::target().join(format!("package/{name}-{VERSION}.crate")), paths::dist())?;
    }
    Ok(())
}

fn copy_folder(sh: &Shell, from: &Path, to: &Path) -> Result<()> {
    sh.remove_path(to)?;
    sh.create_dir(to)?;
    Ok(sh.read_dir(from)?.into_iter().try_for_each(|file| sh.copy_file(file, to))?)
}
