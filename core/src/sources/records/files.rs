//! Reads JSONL files, within the limits of one task, and checks them against their manifest.

use std::rc::Rc;

use super::cutter::Cutter;
use super::pass::Pass;
use crate::backup::{
    FileInfo, LineHash, Manifest, folder_of, is_manifest, is_staged, listed_name, manifest_name,
    within_limits,
};
use crate::ports::Input;
use crate::{Result, Text, error, text};

pub(super) async fn read(inputs: &[Rc<dyn Input>], pass: &mut Pass<'_>) -> Result<()> {
    let mut manifests = Vec::new();
    for input in inputs.iter().filter(|input| is_manifest(input.name())) {
        manifests.push((input.name(), Manifest::read(&**input).await?));
    }
    let mut files = current_files(inputs, &manifests, &mut pass.coverage.notes);
    let paths: Vec<_> = files.iter().map(|file| file.name()).collect();
    let mut listed = Vec::new();
    for (path, manifest) in &manifests {
        let files = manifest.files.iter();
        listed.extend(
            files.map(|file| (manifest.find(path, file, &paths), file, manifest.staged_copy(&file.name))),
        );
        let Manifest { source, created_at, .. } = manifest;
        pass.coverage.manifests.push((*path).to_owned());
        pass.coverage.remarks.push(text!(
            "The backup is {path}, made of {source} at {created_at}.",
            "所用的备份是 {path}，来自 {source}，生成于 {created_at}。"
        ));
    }
    let is_listed = |name: &str| listed.iter().any(|(path, ..)| *path == Some(name));
    files.retain(|file| {
        let name = file.name();
        let is_copy_of = |(path, manifest): &(&str, Manifest)| manifest.may_have(path, name);
        let is_spare = !is_listed(name) && manifests.iter().any(is_copy_of);
        pass.coverage.notes.extend(is_spare.then(|| left_over(name)));
        !is_spare
    });
    let has_its_memories = |(path, manifest): &(&str, Manifest)| {
        manifest.users.is_some()
            && manifest.filter.strategy_types.is_empty()
            && manifest.find(path, &manifest.files[0], &paths).is_some()
    };
    pass.coverage.has_all_memories =
        files.iter().all(|file| is_listed(file.name())) && manifests.iter().all(has_its_memories);
    let size: Option<u64> = files.iter().map(|file| file.size()).sum();
    within_limits(0, size.unwrap_or(0))?;

    let (mut stored_bytes, mut text_bytes) = (0, 0);
    for file in &files {
        let name = file.name();
        let at = listed.iter().position(|(path, ..)| *path == Some(name));
        let expected = at.map(|at| listed.remove(at));
        let (mut hash, before) = (LineHash::default(), pass.lines);
        let mut lines = Cutter::open(&***file).await?;
        while let Some(chunk) = pass.monitor.unless_cancelled(lines.batch()).await? {
            for line in &chunk {
                text_bytes += line.text.len() as u64;
                if expected.is_some() {
                    hash.add(&line.text);
                }
            }
            within_limits(pass.lines + chunk.len() as u64, text_bytes)?;
            pass.feed((files.len() > 1).then_some(name), &chunk).await?;
            pass.progress(stored_bytes + lines.bytes_read(), size);
        }
        stored_bytes += lines.bytes_read();
        if let Some((_, expected, copy)) = expected {
            check(name, expected, pass.lines - before, hash).map_err(|mismatch| match copy {
                Some(copy) if !is_staged(name) => error!(
                    Mismatch,
                    "The export that was replacing {name} was cut off, so nothing was written; add {copy}, which lies beside it.",
                    "替换 {name} 的导出被中断，因此未写入任何内容；请一并提供它旁边的 {copy}。"
                ),
                _ => mismatch,
            })?;
        }
    }

    if !listed.is_empty() {
        let names = listed.iter().map(|(_, file, copy)| copy.as_deref().unwrap_or(&file.name));
        let names = names.collect::<Vec<_>>().join(", ");
        pass.coverage.notes.push(text!(
            "The backup also has {names}; import every file to restore all of it.",
            "此备份还包含 {names}；导入全部文件才能完整恢复。"
        ));
    }
    Ok(())
}

/// Leaves out what another export of the same name left behind, so that two backups are never restored as one.
fn current_files<'a>(
    inputs: &'a [Rc<dyn Input>],
    manifests: &[(&str, Manifest)],
    notes: &mut Vec<Text>,
) -> Vec<&'a Rc<dyn Input>> {
    let mut files = Vec::new();
    for file in inputs.iter().filter(|input| !is_manifest(input.name())) {
        let name = file.name();
        let is_beside = |path: &str| folder_of(path) == folder_of(name);
        let mut beside = inputs.iter().map(|input| input.name()).filter(|path| is_beside(path));
        let own_manifest = manifest_name(name);
        let manifest =
            manifests.iter().find(|(path, _)| listed_name(path) == own_manifest && is_beside(path));
        let is_stale = match manifest.map(|found| (found, found.1.staged_copy(name))) {
            Some((_, Some(copy))) if is_staged(name) => !name.ends_with(&copy),
            Some((_, Some(copy))) if beside.any(|path| path.ends_with(&copy)) => continue,
            _ if is_staged(name) => true,
            Some(((own_path, manifest), _)) => {
                !manifest.may_have(own_path, name) && beside.any(|path| manifest.lists(path))
            }
            None => false,
        };
        if is_stale {
            notes.push(left_over(name));
        } else {
            files.push(file);
        }
    }
    files
}

fn left_over(name: &str) -> Text {
    text!(
        "{name} is left over from another export and is no part of this backup, so it is left out.",
        "{name} 是另一次导出遗留的文件，不属于此备份，已跳过。"
    )
}

fn check(name: &str, expected: &FileInfo, found: u64, hash: LineHash) -> Result<()> {
    let listed = expected.records;
    if found != listed {
        return Err(error!(
            Mismatch,
            "{name} has {found} records where its manifest lists {listed}, so nothing was written; copy it again or, if you edited it, remove the manifest.",
            "{name} 有 {found} 条记录，而清单列出 {listed} 条，因此未写入任何内容；请重新复制，如果是你修改过它，请删除清单。"
        ));
    }
    if !hash.hex().eq_ignore_ascii_case(&expected.sha256) {
        return Err(error!(
            Mismatch,
            "{name} does not match the SHA-256 in its manifest, so nothing was written; copy it again or, if you edited it, remove the manifest.",
            "{name} 与清单中的 SHA-256 不符，因此未写入任何内容；请重新复制，如果是你修改过它，请删除清单。"
        ));
    }
    Ok(())
}
