//! Tells files of memories from files of traces, and finds what belongs with a backup.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::ports::Ports;
use crate::backup::{Manifest, is_manifest, is_staged, manifest_name};
use crate::monitor::Monitor;
use crate::ports::Input;
use crate::source::{Contents, sniff};
use crate::{Result, bucket, error, text};

/// The files of memories among these, with their manifests and any staged copies. `None` if they hold traces.
pub(super) async fn record_files(
    inputs: &[Rc<dyn Input>],
    named: &[String],
    ports: &dyn Ports,
    monitor: &Monitor,
) -> Result<Option<Vec<Rc<dyn Input>>>> {
    let (mut manifests, files): (Vec<_>, Vec<_>) =
        inputs.iter().cloned().partition(|input| is_manifest(input.name()));
    let (mut chosen, mut strays, mut any_memories) = (Vec::new(), Vec::new(), false);
    for file in files {
        let name = file.name();
        let is_named = || named.iter().any(|path| Path::new(path) == Path::new(name)) || bucket::is_url(name);
        match sniff(&*file).await? {
            Contents::Traces if any_memories => {
                return Err(error!(
                    Usage,
                    "{name} holds traces and the files before it hold memories; give the two kinds one at a time.",
                    "{name} 是 Trace，而它之前的文件是记忆；请分两次处理。"
                ));
            }
            Contents::Traces => return Ok(None),
            Contents::Memories => any_memories = true,
            Contents::Unknown if is_named() || name.ends_with(".jsonl") || is_staged(name) => {}
            Contents::Unknown => {
                strays.push(name.to_owned());
                continue;
            }
        }
        chosen.push(file);
    }

    let mut looked_for: BTreeSet<_> = inputs.iter().map(|input| PathBuf::from(input.name())).collect();
    let mut open_beside =
        async |file: &str, name: &str| match looked_for.insert(Path::new(file).with_file_name(name)) {
            true => ports.file_beside(file, name).await,
            false => Ok(None),
        };
    for name in chosen.iter().map(|file| file.name()) {
        manifests.extend(open_beside(name, &manifest_name(name)).await?);
    }
    // The backup of an empty store is known only by its manifest.
    if !any_memories && (manifests.is_empty() || chosen.is_empty()) {
        return Ok(None);
    }
    let mut copies = Vec::new();
    for manifest in &manifests {
        let manifest = Manifest::read(&**manifest).await?;
        for name in chosen.iter().map(|file| file.name()) {
            if let Some(copy) = manifest.staged_copy(name) {
                copies.extend(open_beside(name, &copy).await?);
            }
        }
    }
    for name in strays {
        monitor.warn(text!("{name} holds no memories, and is left out.", "{name} 中没有记忆，已跳过。"));
    }
    Ok(Some([chosen, copies, manifests].concat()))
}
