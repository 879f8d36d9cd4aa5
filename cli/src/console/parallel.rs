//! Formats a long list on every core, and gives the text back in order.

use std::collections::VecDeque;
use std::io;
use std::sync::mpsc::channel;

const ITEMS_A_BLOCK: usize = 64;
/// Bounds the memory when the output is slower than the formatting.
const BLOCKS_AHEAD: usize = 8;

/// `format` adds to the buffer that it is given.
pub fn format_blocks<'a, T: Sync>(
    items: &'a [T],
    format: impl Fn(&'a [T], Vec<u8>) -> io::Result<Vec<u8>> + Sync,
    mut write: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<()> {
    let format = &format;
    rayon::in_place_scope(|scope| {
        let start = |block, buffer| {
            let (done, formatted) = channel();
            scope.spawn(move |_| _ = done.send(format(block, buffer)));
            formatted
        };
        let mut blocks = items.chunks(ITEMS_A_BLOCK);
        let mut started: VecDeque<_> =
            blocks.by_ref().take(BLOCKS_AHEAD).map(|block| start(block, Vec::new())).collect();
        while let Some(formatted) = started.pop_front() {
            let mut text = formatted.recv().map_err(io::Error::other)??;
            write(&text)?;
            text.clear();
            started.extend(blocks.next().map(|block| start(block, text)));
        }
        Ok(())
    })
}
