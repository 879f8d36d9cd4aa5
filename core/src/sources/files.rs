//! Files of traces or transcripts, in any format.

use std::rc::Rc;

use async_trait::async_trait;

use super::intake::Intake;
use super::opik;
use super::source::{Cursor, Source};
use crate::monitor::Stage;
use crate::ports::Input;
use crate::source::{BytesInput, Place, Reader, Unpacker, is_attachment, reread};
use crate::{Error, ErrorCode, Result};

/// Read as one set. Progress counts bytes.
#[derive(Clone)]
pub struct Files(pub Vec<Rc<dyn Input>>);

impl Files {
    /// A small invented project, for trying memferry with nothing at hand.
    pub fn sample() -> Self {
        Self(vec![Rc::new(BytesInput::new("sample.jsonl", include_str!("../../sample.jsonl")))])
    }
}

#[async_trait(?Send)]
impl Source for Files {
    fn label(&self) -> String {
        let names: Vec<&str> = self.0.iter().map(|input| input.name()).collect();
        match &names[..] {
            // A folder can hold thousands.
            [first, second, rest @ ..] if rest.len() > 1 => format!("{first}, {second}, +{}", rest.len()),
            _ => names.join(", "),
        }
    }

    fn namespace(&self) -> &str {
        opik::NAMESPACE
    }

    fn cursor_key(&self) -> Option<Vec<String>> {
        None
    }

    async fn read(&self, _: Option<&Cursor>, intake: &mut Intake<'_>) -> Result<Option<Cursor>> {
        let (inputs, monitor) = (&self.0, intake.monitor);
        let total = inputs.iter().map(|input| input.size()).sum();
        let is_attachment = is_attachment(inputs);
        let mut unpacker = Unpacker::new(inputs.len());
        #[cfg(not(target_family = "wasm"))]
        let mut pool = super::pool::Pool::start(total, inputs.len(), &intake.collector);
        let mut done = 0;
        for (index, input) in inputs.iter().enumerate() {
            let mut bytes_read = 0;
            let read = async {
                if is_attachment(input.name()) {
                    return Ok(());
                }
                let mut reader = Reader::open(&**input, index as u32).await?;
                while let Some(batch) = reader.next().await? {
                    #[cfg(not(target_family = "wasm"))]
                    let batch = match &mut pool {
                        Some(pool) => pool.offer(batch, &unpacker, &mut intake.collector),
                        None => Some(batch),
                    };
                    #[cfg(target_family = "wasm")]
                    let batch = Some(batch);
                    if let Some(batch) = batch {
                        unpacker.unpack(&batch, &mut |found| intake.collector.take(found));
                    }
                    keep_headroom();
                    intake.show_early();
                    bytes_read = reader.bytes_read();
                    monitor.progress(Stage::Reading, done + bytes_read, total);
                    monitor.proceed().await?;
                }
                Ok::<_, Error>(())
            };
            match read.await {
                Err(error) if error.code == ErrorCode::BadInput => {
                    unpacker.findings.failed(index, input.name(), error);
                }
                other => other?,
            }
            done += input.size().unwrap_or(bytes_read);
        }
        monitor.progress(Stage::Reading, done, total);

        #[cfg(not(target_family = "wasm"))]
        if let Some(pool) = pool {
            pool.finish(&mut intake.collector, &mut unpacker.findings);
        }
        for input in unpacker.findings.refuse_other_encodings() {
            intake.collector.forget(input);
        }
        intake.lack_people = unpacker.findings.lack_people();
        (intake.problems, intake.warnings) = unpacker.into_findings().report(inputs)?;
        Ok(None)
    }

    async fn reread(&self, place: Place, _: &str) -> Result<Option<String>> {
        match self.0.get(place.input as usize) {
            Some(input) => reread(&**input, place).await,
            None => Ok(None),
        }
    }
}

/// Makes WebAssembly's memory grow by megabytes. The allocator would ask for 64 KB at a time, and the engine
/// may collect garbage each time.
fn keep_headroom() {
    if cfg!(target_family = "wasm") {
        drop(std::hint::black_box(Vec::<u8>::with_capacity(2 << 20)));
    }
}
