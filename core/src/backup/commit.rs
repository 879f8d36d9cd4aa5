//! Gives a backup's files their names, so that a failure or a kill at any step leaves one whole backup.
//!
//! Several files cannot be swapped at once, and a bucket cannot rename. So over an older backup, every file is
//! written twice, and the manifest is the one point at which the backup changes:
//!
//! 1. The copies get names of their own. The older backup is untouched.
//! 2. A manifest that points at the copies replaces the older one. From here on, a restore reads them.
//! 3. The files get their usual names.
//! 4. A plain manifest replaces that one, and the copies are removed.

use super::manifest::{FileInfo, Manifest, STAGED_VERSION};
use super::names::{manifest_name, staged_name};
use super::parts::Unfinished;
use crate::monitor::Monitor;
use crate::ports::{Clock, Folder, Output};
use crate::{Result, error, text};

pub(crate) struct Commit<'a> {
    folder: &'a dyn Folder,
    manifest_name: String,
    /// Set if an older backup may be there. It is new each time, since that backup may itself be in copies.
    pub tag: Option<String>,
    older_copies: Vec<String>,
    /// Copies that no manifest points at.
    spare: Vec<String>,
    /// Whether the manifest may point at this export's copies.
    needs_copies: bool,
}

impl<'a> Commit<'a> {
    pub async fn prepare(folder: &'a dyn Folder, name: &str, clock: &dyn Clock) -> Self {
        let manifest_name = manifest_name(name);
        let older = folder.open(&manifest_name).await;
        let is_free = matches!(older, Ok(None)) && matches!(folder.open(name).await, Ok(None));
        let mut older_copies = Vec::new();
        if let Ok(Some(older)) = older
            && let Ok(older) = Manifest::read(&*older).await
        {
            older_copies.extend(older.files.iter().filter_map(|file| older.staged_copy(&file.name)));
        }
        let tag = (!is_free).then(|| format!("{:08x}", clock.random() as u32));
        Self { folder, manifest_name, tag, older_copies, spare: Vec::new(), needs_copies: false }
    }

    /// Returns the paths of the files, and then the manifest's. It is safe to abandon.
    pub async fn finish(&mut self, mut parts: Vec<Unfinished>, manifest: &Manifest) -> Result<Vec<String>> {
        self.expect_nothing_emptied(&parts).await?;
        let plain = self.draft(manifest).await?;
        let Some(tag) = self.tag.clone() else {
            let last = plain.finish().await?;
            return Ok([finish_all(parts).await?, vec![last]].concat());
        };
        for part in &mut parts {
            self.spare.push(staged_name(&part.info.name, &tag));
            part.copy.take().expect("a tag gives each part a copy").finish().await?;
        }
        let staged = Manifest { version: STAGED_VERSION, staged: Some(tag), ..manifest.clone() };
        let staged = self.draft(&staged).await?;
        // A write that fails may still have landed, so the copies stay from before it is tried.
        let copies = std::mem::take(&mut self.spare);
        self.needs_copies = true;
        staged.finish().await?;
        self.spare.append(&mut self.older_copies);

        let mut paths = finish_all(parts).await?;
        paths.push(plain.finish().await?);
        self.needs_copies = false;
        self.spare.extend(copies);
        Ok(paths)
    }

    /// Comes last, however the export ended.
    pub async fn tidy(self, monitor: &Monitor) {
        self.folder.discard_unfinished().await;
        for name in &self.spare {
            if self.folder.remove(name).await.is_err() {
                monitor.warn(text!(
                    "The temporary copy {name} could not be removed; if it is there, delete it.",
                    "无法删除临时副本 {name}；如果它还在，请手动删除。"
                ));
            }
        }
        if self.needs_copies {
            monitor.warn(text!(
                "The backup restores whole, but may need the .staged files beside it; keep them until an export has succeeded.",
                "备份仍可完整恢复，但可能需要旁边的 .staged 文件；请保留它们，直到再次导出成功。"
            ));
        }
    }

    /// A mistaken filter can find messages and no memory, or the reverse, and that must not empty the other's file.
    async fn expect_nothing_emptied(&self, parts: &[Unfinished]) -> Result<()> {
        for FileInfo { name, .. } in parts.iter().map(|part| &part.info).filter(|info| info.records == 0) {
            if matches!(self.folder.open(name).await, Ok(Some(older)) if older.size() != Some(0)) {
                return Err(error!(
                    NotFound,
                    "Nothing was found for {name}, which is not empty, so no file was written or replaced; check the ids and the filters, or export under another name.",
                    "没有找到可写入 {name} 的内容，而该文件并非空文件，因此未写入或替换任何文件；请检查各项 ID 和筛选条件，或换一个文件名导出。"
                ));
            }
        }
        Ok(())
    }

    async fn draft(&self, manifest: &Manifest) -> Result<Box<dyn Output>> {
        let mut output = self.folder.create(&self.manifest_name).await?;
        let json = serde_json::to_string_pretty(manifest).expect("a manifest has only text keys");
        output.write((json + "\n").into()).await?;
        Ok(output)
    }
}

/// The first file comes into being last, so that where it exists, all the others do.
async fn finish_all(parts: Vec<Unfinished>) -> Result<Vec<String>> {
    let mut paths = Vec::new();
    for part in parts.into_iter().rev() {
        paths.insert(0, part.output.finish().await?);
    }
    Ok(paths)
}
