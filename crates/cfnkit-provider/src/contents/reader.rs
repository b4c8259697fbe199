//! Reads files out of a source in order, a block at a time, so that memory does not grow with their size.

use std::ops::Range;

use bytes::{Buf as _, Bytes};
use cfnkit::{Error, Result};
use flate2::{Crc, Decompress, FlushDecompress, Status};
use futures_util::stream::{self, BoxStream, StreamExt as _, TryStreamExt as _};

use super::source::Source;

const BLOCK_BYTES: u64 = 4 << 20;
const BLOCKS_AT_ONCE: usize = 3;
/// Reading through a gap of this size is quicker than another request.
const MAX_GAP_BYTES: u64 = 512 << 10;
const MAX_CHUNK_BYTES: u64 = 256 << 10;
/// A file in a zip starts with a header of this length, whose last four bytes give the lengths of two fields after it.
const HEADER_BYTES: u64 = 30;

/// Where one file is in its source.
#[derive(Clone)]
pub(super) struct Entry {
    pub(super) span: Range<u64>,
    pub(super) size: u64,
    /// Absent if the span is the file itself.
    pub(super) encoding: Option<ZipEncoding>,
}

#[derive(Clone, Copy)]
pub(super) struct ZipEncoding {
    pub(super) length: u64,
    pub(super) crc: u32,
    pub(super) is_deflated: bool,
}

pub(super) struct Reader {
    source: Source,
    blocks: BoxStream<'static, Result<(u64, Bytes)>>,
    /// What is left of the current block, and where that starts.
    block: Bytes,
    position: u64,
    inflater: Decompress,
}

/// A file that is being read.
pub(super) struct Cursor {
    /// The packed bytes that are left, and how many bytes they have to give.
    input: Range<u64>,
    output_left: u64,
    encoding: Option<ZipEncoding>,
    crc: Crc,
    has_ended: bool,
}

impl Reader {
    /// For reading `entries`, in the order of their spans.
    pub(super) fn new<'e>(source: &Source, entries: impl IntoIterator<Item = &'e Entry>) -> Self {
        let mut ranges: Vec<Range<u64>> = Vec::new();
        for Entry { span, .. } in entries {
            match ranges.last_mut() {
                Some(last) if span.start <= last.end + MAX_GAP_BYTES => last.end = span.end,
                _ => ranges.push(span.clone()),
            }
        }
        let blocks = ranges.into_iter().flat_map(|Range { start, end }| {
            (start..end).step_by(BLOCK_BYTES as usize).map(move |start| start..end.min(start + BLOCK_BYTES))
        });
        let shared = source.clone();
        // Each download is a task of its own, so that it goes on while the reader is busy.
        let downloads = stream::iter(blocks).map(move |range| {
            let (start, download) = (range.start, tokio::spawn(shared.clone().read(range)));
            async move { Ok((start, download.await??)) }
        });
        let blocks = downloads.buffered(BLOCKS_AT_ONCE).boxed();
        Self {
            source: source.clone(),
            blocks,
            block: Bytes::new(),
            position: 0,
            inflater: Decompress::new(false),
        }
    }

    pub(super) async fn open(&mut self, entry: &Entry) -> Result<Cursor> {
        let mut input = entry.span.clone();
        if let Some(encoding) = entry.encoding {
            let mut header = Vec::new();
            while (header.len() as u64) < HEADER_BYTES {
                let missing = input.start + header.len() as u64..input.end.min(input.start + HEADER_BYTES);
                header.extend_from_slice(&self.peek(missing).await?);
            }
            let mut lengths = &header[header.len() - 4..];
            input.start += HEADER_BYTES + u64::from(lengths.get_u16_le()) + u64::from(lengths.get_u16_le());
            input.end = (input.start.checked_add(encoding.length))
                .filter(|end| *end <= input.end)
                .ok_or_else(|| self.damaged())?;
            self.inflater.reset(false);
        }
        Ok(Cursor {
            has_ended: input.is_empty(),
            input,
            output_left: entry.size,
            encoding: entry.encoding,
            crc: Crc::new(),
        })
    }

    /// The file's next bytes. After the last, it fails unless the size and the checksum are those in the directory.
    pub(super) async fn next(&mut self, cursor: &mut Cursor) -> Result<Option<Bytes>> {
        // Unzipping a block takes a while, and the leases have to be renewed meanwhile.
        tokio::task::consume_budget().await;
        if cursor.has_ended {
            let is_whole =
                cursor.output_left == 0 && cursor.encoding.is_none_or(|it| it.crc == cursor.crc.sum());
            return if is_whole { Ok(None) } else { Err(self.damaged()) };
        }
        let input =
            if cursor.input.is_empty() { Bytes::new() } else { self.peek(cursor.input.clone()).await? };
        let chunk = if cursor.encoding.is_some_and(|encoding| encoding.is_deflated) {
            // One spare byte shows a file that is larger than the directory says.
            let mut output = Vec::with_capacity(cursor.output_left.min(MAX_CHUNK_BYTES) as usize + 1);
            let before = self.inflater.total_in();
            let status = self.inflater.decompress_vec(&input, &mut output, FlushDecompress::None);
            let consumed = self.inflater.total_in() - before;
            cursor.has_ended = status.map_err(|_| self.damaged())? == Status::StreamEnd;
            if consumed == 0 && output.is_empty() && !cursor.has_ended {
                return Err(self.damaged());
            }
            cursor.input.start += consumed;
            output.into()
        } else {
            cursor.input.start += input.len() as u64;
            cursor.has_ended = cursor.input.is_empty();
            input
        };
        cursor.output_left =
            cursor.output_left.checked_sub(chunk.len() as u64).ok_or_else(|| self.damaged())?;
        cursor.crc.update(&chunk);
        Ok(Some(chunk))
    }

    /// The start of `range`, as far as one block has it. No later call may ask for anything before it.
    async fn peek(&mut self, range: Range<u64>) -> Result<Bytes> {
        while !range.is_empty() && self.position <= range.start {
            let skipped = range.start - self.position;
            if skipped < self.block.len() as u64 {
                self.block.advance(skipped as usize);
                self.position = range.start;
                return Ok(self
                    .block
                    .slice(..(range.end - range.start).min(self.block.len() as u64) as usize));
            }
            let Some(next) = self.blocks.try_next().await? else { break };
            (self.position, self.block) = next;
        }
        Err(self.damaged())
    }

    fn damaged(&self) -> Error {
        Error::new(format!(
            "The archive {} is damaged: a file does not match its directory. Make it again.",
            self.source.name
        ))
    }
}
