//! Where things are in the checkout.

use std::path::{Path, PathBuf};

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies inside the workspace")
}

pub fn target() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

pub fn tools() -> PathBuf {
    root().join(".tools")
}

pub fn dist() -> PathBuf {
    root().join("dist")
}
