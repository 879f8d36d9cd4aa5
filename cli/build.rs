//! Builds the page into the binary: writes `page.rs`, which defines `FILES`, each a name and its bytes.
//!
//! The page is the folder in `MEMFERRY_BUILT_PAGE` (none if that is empty), else the one that a published
//! crate carries, else one built on the spot: for a release build of a checkout, if Rust has the wasm target.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

const WASM: &str = "wasm32-unknown-unknown";
const PAGE_SOURCES: [&str; 6] = ["Cargo.lock", "Cargo.toml", "core", "index.html", "web", "xtask"];

fn main() -> io::Result<()> {
    let out = PathBuf::from(from_cargo("OUT_DIR"));
    let mut entries = String::new();
    if let Some(page) = find_page(&out)? {
        let mut files = fs::read_dir(page)?.collect::<io::Result<Vec<_>>>()?;
        files.sort_by_key(fs::DirEntry::file_name);
        entries.extend(
            files.iter().map(|file| format!("({:?}, include_bytes!({:?})),", file.file_name(), file.path())),
        );
    }
    fs::write(out.join("page.rs"), format!("pub static FILES: &[(&str, &[u8])] = &[{entries}];\n"))
}

fn find_page(out: &Path) -> io::Result<Option<PathBuf>> {
    println!("cargo::rerun-if-env-changed=MEMFERRY_BUILT_PAGE");
    let package = PathBuf::from(from_cargo("CARGO_MANIFEST_DIR"));
    let root = package.join("..");
    if let Some(folder) = env::var_os("MEMFERRY_BUILT_PAGE") {
        return Ok((!folder.is_empty()).then(|| watch(root.join(folder))));
    }
    if !root.join("web/page").is_dir() {
        return Ok(Some(package.join("page")).filter(|page| page.is_dir()));
    }
    let is_clippy = env::var_os("CLIPPY_ARGS").is_some();
    if from_cargo("PROFILE") != "release" || is_clippy || !has_wasm_target(&root)? {
        return Ok(None);
    }
    build_page(&root, &out.join("target")).map(Some)
}

fn has_wasm_target(root: &Path) -> io::Result<bool> {
    let sysroot = Command::new(from_cargo("RUSTC")).args(["--print", "sysroot"]).output()?.stdout;
    let sysroots = [PathBuf::from(String::from_utf8_lossy(&sysroot).trim()), root.join(".tools/rust")];
    let mut libraries =
        sysroots.into_iter().map(|sysroot| sysroot.join("lib/rustlib")).filter(|path| path.is_dir());
    Ok(libraries.any(|folder| watch(folder).join(WASM).is_dir()))
}

/// In a target folder of its own, since the cargo that runs this script holds the lock on the usual one.
fn build_page(root: &Path, target: &Path) -> io::Result<PathBuf> {
    for source in PAGE_SOURCES {
        watch(root.join(source));
    }
    let status = Command::new(from_cargo("CARGO"))
        .args(["xtask", "page"])
        .current_dir(root)
        .env("CARGO_TARGET_DIR", target)
        .env("CARGO_BUILD_BUILD_DIR", target)
        // These are meant for the native build.
        .env_remove("CARGO_BUILD_TARGET")
        .env_remove("CARGO_ENCODED_RUSTFLAGS")
        .env_remove("RUSTC")
        .env_remove("RUSTFLAGS")
        .stdout(io::stderr())
        .status()?;
    assert!(status.success(), "The page did not build; set MEMFERRY_BUILT_PAGE to nothing to go without it");
    Ok(target.join("page"))
}

fn watch(path: PathBuf) -> PathBuf {
    println!("cargo::rerun-if-changed={}", path.display());
    path
}

fn from_cargo(name: &str) -> std::ffi::OsString {
    env::var_os(name).unwrap_or_else(|| panic!("cargo sets {name}"))
}
