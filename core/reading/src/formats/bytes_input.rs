//! An input that is in memory already: the sample, or text that a caller hands over.

use async_trait::async_trait;
use bytes::Bytes;
use futures::{StreamExt, stream};
use memferry_base::Result;
use memferry_base::ports::{ByteStream, Input};

pub struct BytesInput {
    name: String,
    bytes: Bytes,
}

impl BytesInput {
    pub fn new(name: &str, bytes: impl Into<Bytes>) -> Self {
        Self { name: name.to_owned(), bytes: bytes.into() }
    }
}

#[async_trait(?Send)]
impl Input for BytesInput {
    fn name(&self) -> &str {
        &self.name
    }

    fn size(&self) -> Option<u64> {
        Some(self.bytes.len() as u64)
    }

    async fn read_from(&self, offset: u64) -> Result<ByteStream> {
        let start = offset.min(self.bytes.len() as u64) as usize;
        Ok(stream::iter([Ok(self.bytes.slice(start..))]).boxed_local())
    }
}
