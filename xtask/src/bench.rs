//! Builds what the benchmark times, and hands over to `tests/bench/main.mjs`.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::programs::cargo;
use crate::{binary, dist, setup};

pub fn run(sh: &Shell, arguments: &[&str]) -> Result<()> {
    setup::node(sh)?;
    if !arguments.contains(&"--help") {
        setup::tools(sh, &[setup::SEAWEEDFS, setup::RCLONE, setup::JQ])?;
        setup::browsers(sh)?;
        binary::build(sh, &dist::web(sh)?)?;
        cargo(sh, "build --release --bins --package memferry-tests --package memferry-workload").run()?;
    }
    Ok(cmd!(sh, "node tests/bench/main.mjs {arguments...}")
        .env("MEMFERRY_PROFILE", "release")
        .quiet()
        .run()?)
}
