//! Feeds zstd's decoder, which reads a whole block at a time, from chunks of any size.

use bytes::{Buf, Bytes, BytesMut};
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

pub const MARK: &[u8] = b"\x28\xb5\x2f\xfd";
/// More than the largest block with its header and a checksum.
const ENOUGH_BYTES: usize = 129 << 10;

#[derive(Default)]
pub struct Zstd {
    decoder: FrameDecoder,
    unread: BytesMut,
    /// What is left of a frame that holds no data.
    to_skip: usize,
}

pub struct Damaged;

impl Zstd {
    pub fn wants_more(&self) -> bool {
        self.unread.len() < ENOUGH_BYTES
    }

    pub fn push(&mut self, chunk: &[u8]) {
        self.unread.extend_from_slice(chunk);
    }

    /// Call it once it wants no more, or there is no more. None at the end.
    pub fn next(&mut self) -> Result<Option<Bytes>, Damaged> {
        let Self { decoder, unread, to_skip } = self;
        if unread.is_empty() {
            return if decoder.is_finished() && *to_skip == 0 { Ok(None) } else { Err(Damaged) };
        }
        let mut rest = &unread[..];
        if *to_skip > 0 {
            let skipped = rest.len().min(*to_skip);
            (rest, *to_skip) = (&rest[skipped..], *to_skip - skipped);
        } else if decoder.is_finished() {
            match decoder.reset(&mut rest) {
                Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                    length,
                    ..
                })) => {
                    *to_skip = length as usize;
                }
                started => started.map_err(|_| Damaged)?,
            }
        } else {
            decoder.decode_blocks(&mut rest, BlockDecodingStrategy::UptoBlocks(1)).map_err(|_| Damaged)?;
        }
        let used = unread.len() - rest.len();
        unread.advance(used);
        let text = decoder.collect().unwrap_or_default();
        let stated = decoder.get_checksum_from_data();
        if stated.is_some() && stated != decoder.get_calculated_checksum() {
            return Err(Damaged);
        }
        Ok(Some(text.into()))
    }
}
