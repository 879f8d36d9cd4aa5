//! Writes what the destination lacks.

use std::cell::Cell;
use std::rc::Rc;

use async_trait::async_trait;

use super::parcels::{Packed, Parcels, slices};
use super::sorter::{Sorter, Wanted};
use super::{Import, Imported, Preview};
use crate::Result;
use crate::memory::local::BlockBuilder;
use crate::memory::read::{Entry, Sink};
use crate::memory::site::Memories;
use crate::task::{Event, Progress, Stage, Task};
use crate::transfer::{Run, Transfer};

/// Leaves in `outcome` how far it came, also after a failure. With `adopt_all`, what any import wrote counts as
/// written by this one.
pub(super) async fn write(
    import: &Import,
    preview: &Preview,
    adopt_all: bool,
    outcome: &mut Imported,
) -> Result<()> {
    let task = outcome.task.clone();
    let (mark, total) = (import.mark(&task), preview.records());
    let before_slice = Rc::new(Cell::new(0));
    let transfer = with_overall_progress(import, before_slice.clone(), total);

    // Memory Core's sessions are compared by the engine, as long as the same records fall into the same ones.
    let mut by_content = adopt_all
        || !import.destination.is_memory_core()
        || import.options.skip_existing
        || import.source.is_store();
    if by_content && import.writing.dry_run {
        // A dry run needs no key; the engine says so if the store cannot be asked.
        by_content = transfer.store.check(&import.destination.scope).await.is_ok();
    } else if by_content {
        transfer.settle_earlier_writes().await?;
    }
    let mut writer = Writer {
        import,
        task: &task,
        sorter: import.sorter(preview, by_content.then(|| import.holdings((!adopt_all).then_some(mark))))?,
        block: BlockBuilder::default(),
        next_block: None,
        parcels: Parcels::new(mark, task.created_at, preview.memories),
        run: transfer.run(&task.id),
        total,
        before_slice,
    };
    let written = writer.write_all().await;

    let Writer { sorter, run, .. } = writer;
    (outcome.counts, outcome.model_calls) = (sorter.counts, run.report().model_calls);
    (outcome.task.failed, outcome.task.failures) = (sorter.failures.count, sorter.failures.first);
    outcome.task.done = outcome.counts.all();
    written?;
    import.monitor.progress(Stage::Writing, total, Some(total));
    run.finish().await.map(drop)
}

/// The engine counts only what it has been fed, so its progress is put in terms of the whole task.
fn with_overall_progress(import: &Import, offset: Rc<Cell<i64>>, total: u64) -> Transfer {
    let outer = import.monitor.clone();
    let monitor = import.monitor.reporting_to(move |event| match event {
        Event::Progress(Progress { stage: stage @ (Stage::Writing | Stage::Extracting), done, .. }) => {
            outer.progress(stage, done.saturating_add_signed(offset.get()).min(total), Some(total));
        }
        Event::Progress(_) => {}
        other => outer.report(other),
    });
    Transfer { monitor, ..import.transfer() }
}

struct Writer<'a> {
    import: &'a Import,
    task: &'a Task,
    sorter: Sorter<'a>,
    block: BlockBuilder,
    next_block: Option<u32>,
    parcels: Parcels,
    run: Run<'a>,
    total: u64,
    /// What to add to the engine's count to get the task's.
    before_slice: Rc<Cell<i64>>,
}

impl Writer<'_> {
    async fn write_all(&mut self) -> Result<()> {
        let Import { source, options, monitor, .. } = self.import;
        self.show_progress();
        source.read(&options.filter, monitor, self).await?;
        self.put_block().await?;
        let rest = self.parcels.rest();
        self.feed(&rest).await
    }

    fn settled(&self) -> u64 {
        self.sorter.counts.all() + self.sorter.failures.count
    }

    fn show_progress(&self) {
        self.import.monitor.progress(Stage::Writing, self.settled().min(self.total), Some(self.total));
    }

    async fn put_block(&mut self) -> Result<()> {
        let (Memories::Local(store), false) = (&self.import.destination.memories, self.block.is_empty())
        else {
            return Ok(());
        };
        let number = match self.next_block {
            Some(number) => number,
            None => {
                let own = store.blocks().await?.into_iter().filter(|block| block.task == self.task.id);
                own.map(|block| block.number + 1).max().unwrap_or(0)
            }
        };
        self.next_block = Some(number + 1);
        let block = std::mem::take(&mut self.block).finish(&self.task.id, self.task.created_at, number);
        let records = u64::from(block.info.records);
        if !self.import.writing.dry_run {
            store.put(block).await?;
        }
        self.sorter.counts.written += records;
        Ok(())
    }

    async fn feed(&mut self, packed: &[Packed]) -> Result<()> {
        for slice in slices(packed) {
            let before = self.run.report().clone();
            self.before_slice.set(self.settled() as i64 - before.imported_messages as i64);
            let fed = self.run.feed(&slice.iter().map(Packed::parcel).collect::<Vec<_>>()).await;

            // The engine counts messages, and a long memory is two of them.
            let (after, records) = (self.run.report(), slice.iter().map(|one| one.records).sum::<u64>());
            let messages = slice.iter().map(|one| one.conversation.messages.len() as u64).sum::<u64>();
            let in_records = |count: u64| count * records / messages.max(1);
            let already_there = in_records(after.already_there - before.already_there);
            self.sorter.counts.already_there += already_there;
            self.sorter.counts.written += match fed {
                Ok(()) => records.saturating_sub(already_there),
                Err(_) => in_records(after.imported_messages.saturating_sub(before.imported_messages)),
            };
            fed?;
            self.show_progress();
        }
        Ok(())
    }
}

#[async_trait(?Send)]
impl Sink for Writer<'_> {
    async fn take(&mut self, entries: &[Entry<'_>]) -> Result<()> {
        for entry in entries {
            match self.sorter.sort(entry).await? {
                Some(Wanted::Kept(record)) => self.block.push(record),
                Some(Wanted::Carried(scope, record)) => self.parcels.push_memory(scope, record),
                Some(Wanted::Message(scope, message)) => self.parcels.push_message(scope, message),
                None => continue,
            }
            if self.block.is_full() {
                self.put_block().await?;
            }
            let overflow = self.parcels.overflow();
            self.feed(&overflow).await?;
        }
        self.show_progress();
        Ok(())
    }

    fn reports_progress(&self) -> bool {
        true
    }
}
