//! Files of traces or transcripts, in any format.

use std::rc::Rc;

use async_trait::async_trait;

use super::intake::Intake;
use super::opik;
use super::source::{Cursor, Source};
use crate::monitor::Stage;
use crate::ports::Input;
use crate::source::{Batch, BytesInput, Place, Reader, Unpacker, is_companion, reread, zip_entries};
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
        let mut reading = Reading::start(&self.0, intake);
        let is_unwanted = is_companion(&self.0);
        for (index, input) in (0..).zip(&self.0) {
            if !reading.file(index, is_unwanted(input.name())).await? {
                continue;
            }
            match zip_entries(input).await {
                Ok(entries) => reading.zip(index, entries).await?,
                Err(error) => reading.failed(index, error)?,
            }
        }
        reading.finish().map(|()| None)
    }

    async fn reread(&self, place: Place, _: &str) -> Result<Option<String>> {
        let mut input = self.0.get(place.input as usize).cloned();
        if let Some((zip, entry)) = input.as_ref().zip(place.entry.checked_sub(1)) {
            input = zip_entries(zip).await?.get(entry as usize).cloned();
        }
        match input {
            Some(input) => reread(&*input, place).await,
            None => Ok(None),
        }
    }
}

/// One pass over the files. While it lasts, the entries of zips are numbered as further inputs.
struct Reading<'r, 'i> {
    intake: &'r mut Intake<'i>,
    inputs: Vec<Rc<dyn Input>>,
    unpacker: Unpacker,
    #[cfg(not(target_family = "wasm"))]
    pool: Option<super::pool::Pool>,
    done: u64,
    total: Option<u64>,
}

impl<'r, 'i> Reading<'r, 'i> {
    fn start(inputs: &[Rc<dyn Input>], intake: &'r mut Intake<'i>) -> Self {
        let total = inputs.iter().map(|input| input.size()).sum();
        Self {
            #[cfg(not(target_family = "wasm"))]
            pool: super::pool::Pool::start(total, &intake.collector),
            intake,
            inputs: inputs.to_vec(),
            unpacker: Unpacker::default(),
            done: 0,
            total,
        }
    }

    /// Says whether it is a zip, which is left unread.
    async fn file(&mut self, index: u32, is_skipped: bool) -> Result<bool> {
        let input = self.inputs[index as usize].clone();
        let start = self.done;
        let read = async {
            if is_skipped {
                return Ok(false);
            }
            let mut reader = Reader::open(&*input, index).await?;
            let is_zip = reader.is_zip();
            while !is_zip && let Some(batch) = reader.next().await? {
                self.take(batch);
                self.done = start + reader.bytes_read();
                self.intake.monitor.progress(Stage::Reading, self.done, self.total);
                self.intake.monitor.proceed().await?;
            }
            Ok(is_zip)
        };
        match read.await {
            Ok(true) => return Ok(true),
            Ok(false) => {}
            Err(error) => self.failed(index, error)?,
        }
        self.done = input.size().map_or(self.done, |size| start + size);
        Ok(false)
    }

    async fn zip(&mut self, zip: u32, entries: Vec<Rc<dyn Input>>) -> Result<()> {
        let unpacked: u64 = entries.iter().filter_map(|entry| entry.size()).sum();
        let packed = self.inputs[zip as usize].size().unwrap_or_default();
        self.total = self.total.map(|total| total - packed + unpacked);
        let is_unwanted = is_companion(&entries);
        for (number, entry) in (1..).zip(entries) {
            let (index, is_skipped) = (self.inputs.len() as u32, is_unwanted(entry.name()));
            self.intake.zipped.insert(index, (zip, number));
            self.inputs.push(entry);
            if self.file(index, is_skipped).await? {
                self.unpacker.findings.unopened_zip(index);
            }
        }
        Ok(())
    }

    fn take(&mut self, batch: Batch) {
        let collector = &mut self.intake.collector;
        #[cfg(not(target_family = "wasm"))]
        let batch = match &mut self.pool {
            Some(pool) => pool.offer(batch, &self.unpacker, collector),
            None => Some(batch),
        };
        #[cfg(target_family = "wasm")]
        let batch = Some(batch);
        if let Some(batch) = batch {
            self.unpacker.unpack(&batch, &mut |found| collector.take(found));
        }
        keep_headroom();
        self.intake.show_early();
    }

    /// A bad file costs only itself.
    fn failed(&mut self, index: u32, error: Error) -> Result<()> {
        if error.code != ErrorCode::BadInput {
            return Err(error);
        }
        self.unpacker.findings.failed(index, self.inputs[index as usize].name(), error);
        Ok(())
    }

    fn finish(self) -> Result<()> {
        let Self { intake, inputs, unpacker, done, total, .. } = self;
        intake.monitor.progress(Stage::Reading, done, total);
        let mut findings = unpacker.into_findings();
        #[cfg(not(target_family = "wasm"))]
        if let Some(pool) = self.pool {
            pool.finish(&mut intake.collector, &mut findings);
        }
        for input in findings.refuse_other_encodings() {
            intake.collector.forget(input);
        }
        intake.lack_people = findings.lack_people();
        (intake.problems, intake.warnings) = findings.report(&inputs)?;
        Ok(())
    }
}

/// Makes WebAssembly's memory grow by megabytes. The allocator would ask for 64 KB at a time, and the engine
/// may collect garbage each time.
fn keep_headroom() {
    if cfg!(target_family = "wasm") {
        drop(std::hint::black_box(Vec::<u8>::with_capacity(2 << 20)));
    }
}
