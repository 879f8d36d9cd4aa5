//! Reads one record again, for the preview to show.

use memferry_base::Result;
use memferry_base::ports::Input;

use super::{Place, Reader, Unpacker};

/// The record at a place, as JSON text; none if the file no longer has one there.
pub async fn reread(input: &dyn Input, place: Place) -> Result<Option<String>> {
    let Some(batch) = Reader::batch_at(input, place.offset).await? else { return Ok(None) };
    let mut found = None;
    Unpacker::new(1).unpack(&batch, &mut |record| {
        if record.place == (Place { input: 0, ..place }) {
            found = serde_json::to_string(&record.json).ok();
        }
    });
    Ok(found)
}
