//! Builds the page into the binary: writes `page.rs`, which defines `FILES`, each a name and its bytes.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-env-changed=MEMFERRY_BUILT_PAGE");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let entries = match env::var_os("MEMFERRY_BUILT_PAGE") {
        Some(folder) => entries(Path::new(&folder))?,
        None => String::new(),
    };
    fs::write(out.join("page.rs"), format!("pub static FILES: &[(&str, &[u8])] = &[{entries}];\n"))
}

fn entries(folder: &Path) -> io::Result<String> {
    println!("cargo::rerun-if-changed={}", folder.display());
    let mut files = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    files.sort_by_key(fs::DirEntry::file_name);
    Ok(files
        .iter()
        .map(|file| format!("({:?}, include_bytes!({:?})),", file.file_name(), file.path()))
        .collect())
}
