//! Chooses one backup where there are several, since two nights restored as one would hold everything twice.

use std::rc::Rc;

use futures::{StreamExt, stream};

use crate::backup::{Manifest, folder_of, is_manifest, is_staged, manifest_names};
use crate::monitor::Monitor;
use crate::ports::Input;
use crate::{ErrorCode, Result, text, time};

const MANIFESTS_AT_ONCE: usize = 8;

struct Backup<'a> {
    path: &'a str,
    manifest: Manifest,
    /// Those of its files that are there.
    files: Vec<&'a str>,
    is_named: bool,
}

/// What is left of the inputs.
pub(super) struct Choice {
    pub inputs: Vec<Rc<dyn Input>>,
    /// A backup was found in a folder, so what else lies there is no part of the job.
    pub ignores_loose_files: bool,
    /// The files of the chosen backups.
    pub files: Vec<String>,
}

/// Of the backups that were found in folders, the newest complete one stays. Of those that were named, each stays
/// unless a newer complete one holds the same part of the same store.
pub(super) async fn newest_backups(
    inputs: &[Rc<dyn Input>],
    is_named: impl Fn(&str) -> bool,
    monitor: &Monitor,
) -> Result<Choice> {
    let names: Vec<&str> = inputs.iter().map(|input| input.name()).collect();
    let (mut backups, mut damaged) = (Vec::new(), Vec::new());
    let manifests = stream::iter(inputs.iter().filter(|input| is_manifest(input.name())));
    let mut read = manifests
        .map(async |input| (input.name(), Manifest::read(&**input).await))
        .buffered(MANIFESTS_AT_ONCE);
    while let Some((path, manifest)) = read.next().await {
        match manifest {
            Ok(manifest) => {
                let files = manifest.files.iter().filter_map(|file| manifest.find(path, file, &names));
                let files: Vec<_> = files.collect();
                let is_named = is_named(path) || files.iter().any(|file| is_named(file));
                backups.push(Backup { path, manifest, files, is_named });
            }
            Err(error) if error.code == ErrorCode::BadInput => damaged.push((path, error)),
            Err(error) => return Err(error),
        }
    }
    backups.sort_by_key(|backup| std::cmp::Reverse((time::parse(&backup.manifest.created_at), backup.path)));

    let (mut chosen, mut passed_over): (Vec<&Backup<'_>>, Vec<&str>) = Default::default();
    for backup in &backups {
        let mut rivals = backups.iter().filter(|other| other.competes_with(backup));
        match rivals.find(|other| other.is_complete()) {
            Some(best) if best.path != backup.path => {
                backup.explain_loss_to(best, monitor);
                passed_over.push(backup.path);
            }
            _ => chosen.push(backup),
        }
    }
    let ignores_loose_files = chosen.iter().any(|backup| !backup.is_named && backup.is_complete());
    for (path, error) in damaged.into_iter().filter(|(path, _)| ignores_loose_files && !is_named(path)) {
        monitor.warn(error.into_message());
        passed_over.push(path);
    }

    let mut files: Vec<_> = chosen.iter().flat_map(|backup| backup.files.iter().copied()).collect();
    // Whether a staged copy or the file itself is to be read is decided when they are read.
    let is_of_chosen = |name: &str| chosen.iter().any(|backup| belongs_to(name, backup.path));
    let has_copies = |name: &str| {
        chosen.iter().any(|backup| backup.manifest.staged.is_some() && belongs_to(name, backup.path))
    };
    files.extend(names.iter().filter(|name| has_copies(name) || is_staged(name) && is_of_chosen(name)));
    let lost = backups.iter().filter(|backup| passed_over.contains(&backup.path));
    let lost: Vec<_> = lost.flat_map(|backup| backup.files.iter().copied()).collect();
    let stays = |name: &str| match is_manifest(name) {
        true => !passed_over.contains(&name),
        false => {
            files.contains(&name)
                || !lost.contains(&name) && !passed_over.iter().any(|manifest| belongs_to(name, manifest))
        }
    };
    Ok(Choice {
        inputs: inputs.iter().filter(|input| stays(input.name())).cloned().collect(),
        ignores_loose_files,
        files: files.iter().map(|name| (*name).to_owned()).collect(),
    })
}

/// By their names alone.
fn belongs_to(file: &str, manifest: &str) -> bool {
    folder_of(file) == folder_of(manifest)
        && manifest_names(file).iter().any(|name| name == crate::backup::file_name(manifest))
}

impl Backup<'_> {
    fn is_complete(&self) -> bool {
        self.files.len() == self.manifest.files.len()
    }

    fn competes_with(&self, other: &Self) -> bool {
        match (self.is_named, other.is_named) {
            (false, false) => true,
            (true, true) => self.manifest.covers_the_same_as(&other.manifest),
            _ => false,
        }
    }

    /// An older night in a folder is no cause for a warning.
    fn explain_loss_to(&self, best: &Self, monitor: &Monitor) {
        let (path, chosen) = (self.path, best.path);
        let is_newer = time::parse(&self.manifest.created_at) > time::parse(&best.manifest.created_at);
        if is_newer {
            monitor.warn(text!(
                "The newer backup {path} lacks some of its files, so it is passed over.",
                "较新的备份 {path} 缺少部分文件，已跳过。"
            ));
        } else if self.is_named {
            monitor.warn(text!(
                "{path} is an older backup of what {chosen} holds, so it is left out; to restore it, give it alone.",
                "{path} 与 {chosen} 备份的是同一内容，且时间较早，已跳过；如需恢复它，请单独指定。"
            ));
        } else if !self.manifest.covers_the_same_as(&best.manifest) {
            monitor.warn(text!(
                "The older backup {path} has another source or other filters, and is left out; to restore it, name that manifest.",
                "较早的备份 {path} 的来源或筛选条件不同，已跳过；如需恢复它，请指定该清单。"
            ));
        }
    }
}
