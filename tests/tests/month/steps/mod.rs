//! What the team does. Each step checks its own report; the month then checks both stores.

mod backup;
mod drill;
mod exclude;
mod forget;
mod import;
mod repair;
mod undo;
mod write;

pub use backup::Backup;
pub use write::Write;

use crate::model::Harm;
use crate::month::Month;

pub async fn take_one(month: &mut Month) -> Result<(), Harm> {
    match month.rng.u8(..100) {
        0..36 => import::traces(month).await,
        36..41 => exclude::import_without_some(month).await,
        41..44 => forget::forget(month).await,
        44..50 => import::under_one_id(month).await,
        50..56 => import::memories(month).await,
        56..70 => undo::undo(month).await,
        70..76 => repair::lose_rows_and_repair(month).await,
        76..80 => repair::verify(month).await,
        80..83 => backup::export(month).await,
        83..91 => backup::restore(month).await,
        91..94 => backup::copy(month).await,
        94..96 => drill::drill(month).await,
        _ => {
            lose_checkpoint(month);
            Ok(())
        }
    }
}

fn lose_checkpoint(month: &mut Month) {
    month.tell("the checkpoint is lost".into());
    month.count("lost checkpoints", 1);
    month.machine.journal.lines.take();
    month.tasks.clear();
    month.models.iter_mut().for_each(|model| model.forget_checkpoint());
}
