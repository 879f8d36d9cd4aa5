//! Tells whether the paths hold memories, and finds the manifests and staged copies beside them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use memferry_core::memory::{Manifest, Source, is_manifest, is_staged, manifest_name};
use memferry_core::ports::{Host, Input};
use memferry_core::source::{Contents, sniff};
use memferry_core::{Result, bucket, error, text};

use crate::args::{self, Flags};
use crate::commands::traces::ReadArgs;
use crate::console::Console;
use crate::ports::open_file;

/// None if it is traces that were given.
pub async fn memory_files(
    read: &ReadArgs,
    flags: &Flags,
    opened: &args::Source,
    host: &Host,
    console: &Console,
) -> Result<Option<Source>> {
    let source = match opened {
        args::Source::Files(files) => gather(read, &files.0, host, console).await?,
        _ => None,
    };
    if source.is_some() {
        flags.check_for_memories()?;
        read.memories.failures.iter().try_for_each(|failures| read.source.protect_from(failures))?;
    } else {
        flags.check_for_traces()?;
    }
    Ok(source)
}

async fn gather(
    read: &ReadArgs,
    inputs: &[Rc<dyn Input>],
    host: &Host,
    console: &Console,
) -> Result<Option<Source>> {
    let (mut manifests, files): (Vec<_>, Vec<_>) =
        inputs.iter().cloned().partition(|input| is_manifest(input.name()));
    let (mut chosen, mut strays, mut any_memories) = (Vec::new(), Vec::new(), false);
    for file in files {
        let name = file.name();
        let is_named = read.source.paths.iter().any(|path| path == Path::new(name)) || bucket::is_url(name);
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
            Contents::Unknown if is_named || name.ends_with(".jsonl") || is_staged(name) => {}
            Contents::Unknown => {
                strays.push(name.to_owned());
                continue;
            }
        }
        chosen.push(file);
    }

    let mut looked_for: BTreeSet<_> = inputs.iter().map(|input| PathBuf::from(input.name())).collect();
    let mut open_beside = async |file: &str, name: &str| -> Result<Option<Rc<dyn Input>>> {
        let path = Path::new(file).with_file_name(name);
        if !looked_for.insert(path.clone()) {
            Ok(None)
        } else if bucket::is_url(file) {
            let bucket = read.source.bucket.connect(file, host, read.network.patience())?;
            Ok(bucket.open_sibling(name).await?.map(|object| Rc::new(object) as _))
        } else {
            path.is_file().then(|| open_file(&path)).transpose()
        }
    };
    for name in chosen.iter().map(|file| file.name()) {
        manifests.extend(open_beside(name, &manifest_name(name)).await?);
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
    chosen.append(&mut copies);
    // The backup of an empty store is known only by its manifest.
    if !any_memories && (manifests.is_empty() || chosen.is_empty()) {
        return Ok(None);
    }
    for name in strays {
        console.warn(&text!("{name} holds no memories, and is left out.", "{name} 中没有记忆，已跳过。"));
    }
    chosen.append(&mut manifests);
    Ok(Some(Source::Files(chosen)))
}
