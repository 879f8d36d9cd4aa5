//! Reads JSONL files, within the limits of one task, and checks them against their manifest.

use std::rc::Rc;

use super::Pass;
use super::cutter::Cutter;
use crate::memory::backup::{FileInfo, LineHash, Manifest, listed_name};
use crate::memory::is_manifest;
use crate::memory::limits::within_limits;
use crate::ports::Input;
use crate::{Result, error, text};

pub(super) async fn read(inputs: &[Rc<dyn Input>], pass: &mut Pass<'_>) -> Result<()> {
    let (manifests, files): (Vec<_>, Vec<_>) = inputs.iter().partition(|input| is_manifest(input.name()));
    let size: Option<u64> = files.iter().map(|file| file.size()).sum();
    within_limits(0, size.unwrap_or(0))?;
    let mut listed = Vec::new();
    for input in manifests {
        let folder = folder_of(input.name());
        listed.extend(Manifest::read(&**input).await?.files.into_iter().map(|file| (folder, file)));
    }

    let (mut stored_bytes, mut text_bytes) = (0, 0);
    for file in &files {
        let name = file.name();
        let is_listed =
            |(folder, info): &(&str, FileInfo)| *folder == folder_of(name) && info.name == listed_name(name);
        let expected = listed.iter().position(is_listed).map(|at| listed.remove(at).1);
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
        if let Some(expected) = expected {
            check(name, &expected, pass.lines - before, hash)?;
        }
    }

    if !listed.is_empty() {
        let names = listed.iter().map(|(_, file)| file.name.as_str()).collect::<Vec<_>>().join(", ");
        pass.coverage.notes.push(text!(
            "The backup also has {names}; import every file to restore all of it.",
            "此备份还包含 {names}；导入全部文件才能完整恢复。"
        ));
    }
    Ok(())
}

fn folder_of(path: &str) -> &str {
    path.rsplit_once(['/', '\\']).map_or("", |(folder, _)| folder)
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
