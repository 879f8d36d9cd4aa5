//! Copies a data folder into an archive, in the order that is safe while the Gateway runs.

use std::collections::HashSet;
use std::io::{self, Write};

use filetime::FileTime;
use memferry_core::{Error, Result, error, text};

use super::archive::Archive;
use super::data_folder::{DataFolder, Item, Kind};
use super::format::{Header, VERSION};
use super::{Summary, copy};

pub fn pack(folder: &DataFolder, taken_at: String, out: impl Write) -> Result<Summary> {
    let header = Header { version: VERSION, taken_at };
    let mut archive = Archive::begin(out, &header).map_err(cannot_pack)?;
    let mut summary = Summary { taken_at: header.taken_at, ..Summary::default() };
    let mut seen = HashSet::new();
    // How far each session has been extracted is in a plain file, and the memories are in a database. Copied in
    // this order, a turn may be extracted again after a restore, but is never taken for done without its memories.
    // The folder is listed again for the databases, since one may have been made meanwhile.
    for files in [Kind::Plain, Kind::Database] {
        for item in folder.items() {
            let item = item?;
            let is_due = item.kind == files || matches!(item.kind, Kind::Folder | Kind::Special);
            if is_due && seen.insert(item.name.clone()) {
                add(&item, &mut archive, &mut summary)?;
            }
        }
    }
    archive.finish().map_err(cannot_pack)?;
    Ok(summary)
}

fn add(
    Item { path, name, kind }: &Item,
    archive: &mut Archive<impl Write>,
    summary: &mut Summary,
) -> Result<()> {
    let copy = match kind {
        Kind::Plain => copy::plain_file(path)?,
        Kind::Database => Some(copy::database(path)?),
        Kind::Folder => {
            let modified = path.metadata().map(|metadata| FileTime::from_last_modification_time(&metadata));
            return archive
                .add_folder(name, modified.unwrap_or_else(|_| FileTime::now()))
                .map_err(cannot_pack);
        }
        Kind::Special => {
            let path = path.display();
            summary.warnings.push(text!(
                "{path} is neither a file nor a folder, and is left out.",
                "{path} 既不是文件也不是文件夹，已跳过。"
            ));
            None
        }
    };
    let Some(copy) = copy else { return Ok(()) };
    summary.files += 1;
    summary.bytes += copy.size;
    summary.warnings.extend(copy.warning);
    archive.add_file(name, copy.modified, copy.size, copy.content).map_err(cannot_pack)
}

fn cannot_pack(cause: io::Error) -> Error {
    error!(
        Storage,
        "Cannot write the snapshot: {cause}; check the disk, and run this again.",
        "无法写入快照：{cause}；请检查磁盘后重新运行。"
    )
}
