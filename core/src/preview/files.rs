//! From files to conversations.

use std::rc::Rc;

use super::helpers::{Helpers, Share};
use super::{Glimpses, Loaded};
use crate::conversation::Options;
use crate::ports::Input;
use crate::source::files::{Reader, is_attachment};
use crate::task::{Monitor, Stage};
use crate::{Error, ErrorCode, Result};

/// Less than this is not worth starting a thread for.
const ALONE_BYTES: u64 = 256 * 1024;

pub async fn load(
    inputs: &[Rc<dyn Input>],
    options: &Options,
    monitor: &Monitor,
    mut glimpses: Glimpses<'_>,
) -> Result<Loaded> {
    let total = inputs.iter().map(|input| input.size()).sum();
    let is_attachment = is_attachment(inputs);
    let mut own = Share::new(options, inputs.len());
    let mut helpers = Helpers::new(options, inputs.len());
    let mut done = 0;
    for (index, input) in inputs.iter().enumerate() {
        let mut bytes_read = 0;
        let read = async {
            if is_attachment(input.name()) {
                return Ok(());
            }
            let mut reader = Reader::open(&**input, index as u32).await?;
            while let Some(batch) = reader.next().await? {
                let is_for_anyone = done + bytes_read >= ALONE_BYTES && own.unpacker.can_share(&batch);
                let left = if is_for_anyone { helpers.offer(batch) } else { Some(batch) };
                if let Some(batch) = left {
                    own.take(&batch);
                }
                keep_headroom();
                helpers.gather(&mut own);
                glimpses.offer(&own.collector);
                bytes_read = reader.bytes_read();
                monitor.progress(Stage::Reading, done + bytes_read, total);
                monitor.proceed().await?;
            }
            Ok::<_, Error>(())
        };
        match read.await {
            Err(error) if error.code == ErrorCode::BadInput => {
                own.unpacker.findings.failed(index, input.name(), error);
            }
            other => other?,
        }
        done += input.size().unwrap_or(bytes_read);
    }
    monitor.progress(Stage::Reading, done, total);

    helpers.finish(&mut own);
    let (problems, warnings) = own.unpacker.into_findings().report(inputs)?;
    Ok(Loaded { preview: own.collector.finish(), problems, warnings, watermarks: Vec::new() })
}

/// Makes WebAssembly's memory grow by megabytes. The allocator would ask for 64 KB at a time, and the engine
/// may collect garbage each time.
fn keep_headroom() {
    if cfg!(target_family = "wasm") {
        drop(std::hint::black_box(Vec::<u8>::with_capacity(2 << 20)));
    }
}
