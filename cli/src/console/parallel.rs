//! Formats a long list on every core, and gives the text back in order.

use std::io;
use std::sync::mpsc::sync_channel;
use std::thread;

const ITEMS_A_BLOCK: usize = 64;
const WAITING_BLOCKS: usize = 4;
const MOST_THREADS: usize = 4;

pub fn format_blocks<'a, T: Sync>(
    items: &'a [T],
    format: impl Fn(&'a [T], Vec<u8>) -> io::Result<Vec<u8>> + Sync,
    mut write: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<()> {
    let blocks = || items.chunks(ITEMS_A_BLOCK);
    let threads =
        thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS).min(blocks().len());
    thread::scope(|scope| {
        let start = |first| {
            let (done, formatted) = sync_channel(WAITING_BLOCKS);
            let (format, mut length) = (&format, 0);
            let mut share = blocks().skip(first).step_by(threads).map(move |block| {
                format(block, Vec::with_capacity(length + length / 4)).inspect(|text| length = text.len())
            });
            scope.spawn(move || share.all(|text| done.send(text).is_ok()));
            formatted
        };
        let shares: Vec<_> = (0..threads).map(start).collect();
        shares.iter().cycle().map_while(|share| share.recv().ok()).try_for_each(|text| write(&text?))
    })
}
