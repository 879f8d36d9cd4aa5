//! Buckets, against a real SeaweedFS and against a mock that is as strict as the clouds.

mod addresses;
mod downloading;
mod real_server;
mod refusals;
mod strict;
mod uploading;

use bytes::Bytes;
use futures::TryStreamExt;
use memferry_core::Result;
use memferry_core::bucket::Bucket;
use memferry_core::ports::{Folder, Input};

const MIB: usize = 1 << 20;

/// Bytes in which a swapped, doubled or missing stretch shows.
fn noise(length: usize) -> Bytes {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(length as u64).fill(&mut bytes);
    bytes.into()
}

async fn upload(folder: &Bucket, name: &str, content: &Bytes) -> Result<String> {
    let mut output = folder.create(name).await?;
    for piece in content.chunks(700_001) {
        output.write(content.slice_ref(piece)).await?;
    }
    output.finish().await
}

async fn read_from(input: &dyn Input, offset: u64) -> Result<Bytes> {
    let chunks: Vec<Bytes> = input.read_from(offset).await?.try_collect().await?;
    Ok(chunks.concat().into())
}
