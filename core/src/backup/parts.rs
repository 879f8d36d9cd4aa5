//! Writes lines to as many numbered files as the limits of one import call for.

use bytes::Bytes;

use super::limits::{MOST_BYTES, MOST_RECORDS};
use super::manifest::{FileInfo, LineHash};
use super::names::{part_name, staged_name};
use crate::Result;
use crate::ports::{Folder, Output};

const BYTES_A_WRITE: usize = 1 << 20;

pub(crate) struct Parts<'a> {
    folder: &'a dyn Folder,
    name: String,
    tag: Option<String>,
    full: Vec<Unfinished>,
    current: Unfinished,
    hash: LineHash,
    unwritten: Vec<u8>,
}

/// A file that has all its lines, and does not yet exist under its name.
pub(crate) struct Unfinished {
    pub info: FileInfo,
    pub output: Box<dyn Output>,
    /// The same lines under a staged name, if there is a tag.
    pub copy: Option<Box<dyn Output>>,
}

impl Unfinished {
    async fn create(folder: &dyn Folder, name: String, tag: Option<&str>) -> Result<Self> {
        let output = folder.create(&name).await?;
        let copy = match tag {
            Some(tag) => Some(folder.create(&staged_name(&name, tag)).await?),
            None => None,
        };
        Ok(Self { output, copy, info: FileInfo { name, ..FileInfo::default() } })
    }
}

impl<'a> Parts<'a> {
    pub async fn create(folder: &'a dyn Folder, name: String, tag: Option<String>) -> Result<Self> {
        Ok(Self {
            folder,
            current: Unfinished::create(folder, name.clone(), tag.as_deref()).await?,
            name,
            tag,
            full: Vec::new(),
            hash: LineHash::default(),
            unwritten: Vec::new(),
        })
    }

    pub async fn push(&mut self, line: &[u8]) -> Result<()> {
        let (info, bytes) = (&self.current.info, line.len() as u64 + 1);
        if info.records == MOST_RECORDS || info.bytes + bytes > MOST_BYTES {
            self.seal().await?;
            let name = part_name(&self.name, self.full.len() + 2);
            let next = Unfinished::create(self.folder, name, self.tag.as_deref()).await?;
            self.full.push(std::mem::replace(&mut self.current, next));
        }
        self.current.info.records += 1;
        self.current.info.bytes += bytes;
        self.hash.add(line);
        self.unwritten.extend_from_slice(line);
        self.unwritten.push(b'\n');
        if self.unwritten.len() >= BYTES_A_WRITE { self.flush().await } else { Ok(()) }
    }

    async fn flush(&mut self) -> Result<()> {
        let bytes = Bytes::from(std::mem::take(&mut self.unwritten));
        let outputs = [&mut self.current.output].into_iter().chain(&mut self.current.copy);
        futures::future::try_join_all(outputs.map(|output| output.write(bytes.clone()))).await.map(drop)
    }

    async fn seal(&mut self) -> Result<()> {
        self.current.info.sha256 = std::mem::take(&mut self.hash).hex();
        self.flush().await
    }

    pub async fn close(mut self) -> Result<Vec<Unfinished>> {
        self.seal().await?;
        self.full.push(self.current);
        Ok(self.full)
    }
}

#[cfg(test)]
mod tests {
    use async_trait::async_trait;
    use futures::executor::block_on;

    use super::*;

    struct Nowhere;

    #[async_trait(?Send)]
    impl Folder for Nowhere {
        async fn create(&self, _: &str) -> Result<Box<dyn Output>> {
            Ok(Box::new(Self))
        }
    }

    #[async_trait(?Send)]
    impl Output for Nowhere {
        async fn write(&mut self, _: Bytes) -> Result<()> {
            Ok(())
        }

        async fn finish(self: Box<Self>) -> Result<String> {
            Ok(String::new())
        }
    }

    #[test]
    fn a_file_at_either_limit_goes_on_in_a_numbered_one() {
        let files = block_on(async {
            let mut parts = Parts::create(&Nowhere, "m.jsonl".into(), Some("tag".into())).await?;
            parts.current.info.records = MOST_RECORDS - 1;
            parts.push(b"{}").await?;
            parts.push(b"{}").await?;
            parts.current.info.bytes = MOST_BYTES - 3;
            parts.push(b"{}").await?;
            parts.push(b"{}").await?;
            parts.close().await
        });
        assert!(files.iter().flatten().all(|file| file.copy.is_some()));
        let files: Vec<_> = files.unwrap().into_iter().map(|file| file.info).collect();
        let sizes: Vec<_> = files.iter().map(|file| (file.name.as_str(), file.records, file.bytes)).collect();
        assert_eq!(
            sizes,
            [("m.jsonl", MOST_RECORDS, 3), ("m.part2.jsonl", 2, MOST_BYTES), ("m.part3.jsonl", 1, 3)]
        );
        assert_eq!(files[0].sha256, files[2].sha256);
    }
}
