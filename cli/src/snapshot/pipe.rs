//! Carries bytes between a blocking thread and the asynchronous ports, a few chunks at a time.

use std::io::{self, BufRead, Read, Write};

use bytes::{Buf, Bytes};
use tokio::sync::mpsc::{Receiver, Sender, channel};

const CHUNKS_IN_FLIGHT: usize = 4;

pub fn writer() -> (Writer, Receiver<Bytes>) {
    let (sender, receiver) = channel(CHUNKS_IN_FLIGHT);
    (Writer(sender), receiver)
}

pub fn reader() -> (Sender<Bytes>, Reader) {
    let (sender, chunks) = channel(CHUNKS_IN_FLIGHT);
    (sender, Reader { chunks, unread: Bytes::new() })
}

pub struct Writer(Sender<Bytes>);

impl Write for Writer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.blocking_send(Bytes::copy_from_slice(bytes)).map_err(|_| io::ErrorKind::BrokenPipe)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub struct Reader {
    chunks: Receiver<Bytes>,
    unread: Bytes,
}

impl BufRead for Reader {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.unread.is_empty()
            && let Some(chunk) = self.chunks.blocking_recv()
        {
            self.unread = chunk;
        }
        Ok(&self.unread)
    }

    fn consume(&mut self, length: usize) {
        self.unread.advance(length);
    }
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(buffer)?;
        self.consume(length);
        Ok(length)
    }
}
