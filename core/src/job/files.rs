//! Tells files of memories from files of traces, and finds what belongs with a backup.

use std::path::Path;
use std::rc::Rc;

use super::choice::{Choice, newest_backups};
use super::ports::Ports;
use crate::backup::{Manifest, file_name, folder_of, is_manifest, is_staged, manifest_names, names_beside};
use crate::monitor::Monitor;
use crate::ports::Input;
use crate::source::{Contents, sniff};
use crate::{Result, bucket, error, text};

type Inputs = Vec<Rc<dyn Input>>;

/// The files of memories among these, with their manifests and any staged copies. `None` if they hold traces.
pub(super) async fn record_files(
    inputs: &[Rc<dyn Input>],
    named: &[String],
    ports: &dyn Ports,
    monitor: &Monitor,
) -> Result<Option<Inputs>> {
    // A bucket may spell an object's URL otherwise than it was typed.
    let was_typed = |name: &str| {
        let is_it = |path: &String| match bucket::is_url(path) {
            true => bucket::is_url(name) && file_name(path) == file_name(name),
            false => Path::new(path) == Path::new(name),
        };
        named.iter().any(is_it)
    };
    let mut inputs = inputs.to_vec();
    let typed: Inputs = inputs.iter().filter(|input| was_typed(input.name())).cloned().collect();
    let found_in_folders = inputs.iter().filter(|input| !was_typed(input.name()));
    let found_in_folders: foldhash::HashSet<_> =
        found_in_folders.map(|input| input.name().to_owned()).collect();
    let is_named = |name: &str| !found_in_folders.contains(name);

    // A manifest that comes with some of its files is only there to check them.
    if typed.iter().all(|input| is_manifest(input.name())) {
        for manifest in &typed {
            add_files_of(&**manifest, &mut inputs, ports).await?;
        }
    }
    let mut given = Vec::new();
    for file in typed.iter().filter(|input| !is_manifest(input.name())) {
        match sniff(&**file).await? {
            Contents::Traces if given.is_empty() => return Ok(None),
            contents => given.push((file.name(), contents)),
        }
        add_first(file.name(), manifest_names(file.name()), &mut inputs, ports).await?;
    }

    let Choice { inputs, ignores_loose_files, files: listed } =
        newest_backups(&inputs, is_named, monitor).await?;
    let (manifests, files): (Inputs, Inputs) =
        inputs.into_iter().partition(|input| is_manifest(input.name()));
    let (mut chosen, mut left_out, mut any_memories) = (Inputs::new(), Vec::new(), false);
    for file in files {
        let name = file.name();
        let contents = match given.iter().position(|(typed, _)| *typed == name) {
            Some(at) => given.swap_remove(at).1,
            None => sniff(&*file).await?,
        };
        match contents {
            Contents::Traces if any_memories => {
                return Err(error!(
                    Usage,
                    "{name} holds conversations and the files before it hold memories; give the two kinds one at a time.",
                    "{name} 是对话，而它之前的文件是记忆；请分两次处理。"
                ));
            }
            Contents::Traces => return Ok(None),
            _ if ignores_loose_files && !is_named(name) && !listed.iter().any(|file| file == name) => {
                left_out.push(text!(
                    "{name} is no part of this backup, so it is left out; to import it, name it.",
                    "{name} 不属于此备份，已跳过；如需导入，请单独指定。"
                ));
                continue;
            }
            Contents::Memories => any_memories = true,
            Contents::Unknown if is_named(name) || name.ends_with(".jsonl") || is_staged(name) => {}
            Contents::Unknown => {
                left_out
                    .push(text!("{name} holds no memories, and is left out.", "{name} 中没有记忆，已跳过。"));
                continue;
            }
        }
        chosen.push(file);
    }
    // The backup of an empty store is known only by its manifest.
    if !any_memories && (manifests.is_empty() || chosen.is_empty()) {
        return Ok(None);
    }
    for manifest in &manifests {
        let manifest = Manifest::read(&**manifest).await?;
        for file in chosen.clone() {
            add_first(file.name(), manifest.staged_copy(file.name()), &mut chosen, ports).await?;
        }
    }
    left_out.into_iter().for_each(|warning| monitor.warn(warning));
    Ok(Some([chosen, manifests].concat()))
}

async fn add_files_of(manifest: &dyn Input, inputs: &mut Inputs, ports: &dyn Ports) -> Result<()> {
    let (path, manifest) = (manifest.name(), Manifest::read(manifest).await?);
    for name in manifest.files.iter().map(|file| &file.name) {
        // A manifest may come from anyone, and must not lead out of its folder.
        let names = manifest.staged_copy(name).into_iter().chain(names_beside(path, name));
        if !add_first(path, names.filter(|name| file_name(name) == name), inputs, ports).await? {
            return Err(error!(
                NotFound,
                "{path} lists {name}, which was not found beside it; give the backup's files too.",
                "清单 {path} 列出了 {name}，但在它旁边没有找到该文件；请一并提供备份的各个文件。"
            ));
        }
    }
    Ok(())
}

/// Opens the first of these names that lies beside a file, unless it is open. Says whether there is one.
async fn add_first(
    beside: &str,
    names: impl IntoIterator<Item = String>,
    inputs: &mut Inputs,
    ports: &dyn Ports,
) -> Result<bool> {
    for name in names {
        let is_it = |path: &str| {
            file_name(path) == name && Path::new(folder_of(path)) == Path::new(folder_of(beside))
        };
        if inputs.iter().any(|input| is_it(input.name())) {
            return Ok(true);
        }
        if let Some(input) = ports.file_beside(beside, &name).await? {
            inputs.push(input);
            return Ok(true);
        }
    }
    Ok(false)
}
