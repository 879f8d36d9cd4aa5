//! Reads one record again, for the preview to show.

use memferry_base::Result;
use memferry_base::ports::Input;

use super::sniff::look;
use super::{Found, Place, Reader, Unpacker};

/// The record at a place, as JSON text; none if the file no longer has one there.
pub async fn reread(input: &dyn Input, place: Place) -> Result<Option<String>> {
    let Some(mut batch) = Reader::batch_at(input, place.offset).await? else { return Ok(None) };
    batch.claim = look(input).await?.1;
    let mut found = None;
    let mut unpacker = Unpacker::default();
    unpacker.shows_all = true;
    unpacker.unpack(&batch, &mut |item| {
        let (at, raw) = match item {
            Found::Record(record) => (record.place, &record.json),
            Found::Message(origin, _) => (origin.place, origin.raw),
            Found::Session(..) => return,
        };
        if at == (Place { input: 0, entry: 0, ..place }) {
            found = serde_json::to_string(raw).ok();
        }
    });
    Ok(found)
}
