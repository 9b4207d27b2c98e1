//! One deflate stream, which behaves as zlib's does, but may be replayed from the cache.
//!
//! Only class files are cached, and only when a fresh raw stream gets all its input at once. A replay that is read in
//! pieces consumes all but one byte of that input at the start, and the last byte at the end. zlib would consume it
//! gradually, which only a caller that asks for the counts half way can tell.

use std::cell::RefCell;

use phin_vm::vm;
use zlib_rs::adler32::adler32;
use zlib_rs::{Inflate, InflateError, InflateFlush, Status};

const WINDOW_BITS: u8 = 15;
const CLASS_MAGIC: &[u8] = b"\xca\xfe\xba\xbe";
/// The most that `ZipFile` hands over at once.
const LARGEST_CACHED_INPUT: usize = 64 << 10;
const LARGEST_CACHED_OUTPUT: usize = 1 << 20;
const LARGEST_PIECE: usize = 64 << 10;

thread_local! {
    /// The decoder scribbles beyond what it produces, which zlib does not, so it never sees the caller's buffer.
    static PIECE: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Outcome {
    Unfinished,
    Finished,
    NeedsDictionary,
    Damaged(Option<&'static str>),
}

pub(super) struct Step {
    pub read: usize,
    pub written: usize,
    pub outcome: Outcome,
}

enum Phase {
    Fresh,
    Decoding,
    /// Decoding what may turn out to be a whole class file.
    Recording {
        input: Vec<u8>,
        output: Vec<u8>,
    },
    /// What has yet to be delivered.
    Replaying(&'static [u8]),
    Replayed,
}

pub(super) struct Stream {
    has_header: bool,
    phase: Phase,
    /// Made at the first need, as it takes tens of kilobytes.
    decoder: Option<Inflate>,
    checksum: u32,
    /// The dictionary that the header names, until decoding goes on.
    wanted_dictionary: Option<u32>,
}

impl Stream {
    pub(super) fn new(has_header: bool) -> Stream {
        Stream { has_header, phase: Phase::Fresh, decoder: None, checksum: has_header.into(), wanted_dictionary: None }
    }

    pub(super) fn reset(&mut self) {
        let mut decoder = self.decoder.take();
        decoder.iter_mut().for_each(|decoder| decoder.reset(self.has_header));
        *self = Stream { decoder, ..Stream::new(self.has_header) };
    }

    pub(super) fn adler(&self) -> u32 {
        self.wanted_dictionary.unwrap_or(self.checksum)
    }

    fn decoder(&mut self) -> &mut Inflate {
        self.decoder.get_or_insert_with(|| Inflate::new(self.has_header, WINDOW_BITS))
    }

    /// The error is zlib's last message, if it has had one.
    pub(super) fn set_dictionary(&mut self, dictionary: &[u8]) -> Result<(), Option<&'static str>> {
        if matches!(self.phase, Phase::Fresh | Phase::Recording { .. }) {
            self.phase = Phase::Decoding;
        }
        let decoder = self.decoder();
        decoder.set_dictionary(dictionary).map(drop).map_err(|_| decoder.error_message())
    }

    /// Produces at most `room` bytes, and hands them to `deliver` in pieces, each with its offset.
    pub(super) fn inflate(&mut self, input: &[u8], room: usize, mut deliver: impl FnMut(usize, &[u8])) -> Step {
        let mut read = 0;
        if matches!(self.phase, Phase::Fresh) && !input.is_empty() {
            self.phase = if self.has_header || input.len() > LARGEST_CACHED_INPUT || room == 0 {
                Phase::Decoding
            } else if let Some(output) = vm().cache.inflated(input) {
                read = input.len() - 1;
                Phase::Replaying(output)
            } else {
                Phase::Recording { input: input.to_vec(), output: Vec::new() }
            };
        }
        match self.phase {
            Phase::Fresh => Step { read, written: 0, outcome: Outcome::Unfinished },
            Phase::Replayed => Step { read, written: 0, outcome: Outcome::Finished },
            Phase::Replaying(output) => {
                let (piece, rest) = output.split_at(room.min(output.len()));
                deliver(0, piece);
                let is_over = rest.is_empty() && read < input.len();
                self.phase = if is_over { Phase::Replayed } else { Phase::Replaying(rest) };
                let outcome = if is_over { Outcome::Finished } else { Outcome::Unfinished };
                Step { read: read + usize::from(is_over), written: piece.len(), outcome }
            }
            Phase::Decoding | Phase::Recording { .. } => PIECE.with_borrow_mut(|piece| {
                piece.resize(piece.len().max(room.min(LARGEST_PIECE)), 0);
                self.decode(input, room, piece, deliver)
            }),
        }
    }

    fn decode(&mut self, input: &[u8], room: usize, piece: &mut [u8], mut deliver: impl FnMut(usize, &[u8])) -> Step {
        let (mut read, mut written) = (0, 0);
        self.check_recorded_input(input);
        loop {
            let (decoder, capacity) = (self.decoder(), piece.len().min(room - written));
            let before = (decoder.total_in(), decoder.total_out());
            let result = decoder.decompress(&input[read..], &mut piece[..capacity], InflateFlush::SyncFlush);
            let produced = &piece[..(decoder.total_out() - before.1) as usize];
            read += (decoder.total_in() - before.0) as usize;
            let outcome = match result {
                Ok(Status::StreamEnd) => Outcome::Finished,
                Ok(_) => Outcome::Unfinished,
                Err(InflateError::NeedDict { .. }) => Outcome::NeedsDictionary,
                Err(_) => Outcome::Damaged(decoder.error_message().map(zlib_wording)),
            };
            self.wanted_dictionary =
                if let Err(InflateError::NeedDict { dict_id }) = result { Some(dict_id) } else { None };
            if self.has_header {
                self.checksum = adler32(self.checksum, produced);
            }
            self.record(produced, outcome);
            deliver(written, produced);
            written += produced.len();
            if outcome != Outcome::Unfinished || produced.len() < capacity || written == room {
                return Step { read, written, outcome };
            }
        }
    }

    /// A recording is true only while the caller goes on offering the rest of the same bytes.
    fn check_recorded_input(&mut self, offered: &[u8]) {
        let consumed = self.decoder().total_in() as usize;
        if matches!(&self.phase, Phase::Recording { input, .. } if input.get(consumed..) != Some(offered)) {
            self.phase = Phase::Decoding;
        }
    }

    fn record(&mut self, produced: &[u8], outcome: Outcome) {
        let consumed = self.decoder().total_in() as usize;
        let Phase::Recording { input, output } = &mut self.phase else { return };
        output.extend_from_slice(produced);
        let may_be_class = output.iter().zip(CLASS_MAGIC).all(|(a, b)| a == b) && output.len() <= LARGEST_CACHED_OUTPUT;
        if outcome == Outcome::Finished && consumed == input.len() && output.starts_with(CLASS_MAGIC) {
            vm().cache.note_inflated(input, output);
        }
        if outcome != Outcome::Unfinished || !may_be_class {
            self.phase = Phase::Decoding;
        }
    }
}

fn zlib_wording(message: &'static str) -> &'static str {
    if message == "invalid distance code too far back" { "invalid distance too far back" } else { message }
}

/// Inflates an archive's entry. `None` means that `input` is not exactly one raw stream of `size` bytes.
pub(crate) fn inflate_whole(input: &[u8], size: usize) -> Option<std::borrow::Cow<'static, [u8]>> {
    thread_local!(static DECODER: RefCell<Inflate> = RefCell::new(Inflate::new(false, WINDOW_BITS)));
    if let Some(output) = vm().cache.inflated(input) {
        return (output.len() == size).then_some(output.into());
    }
    let mut output = vec![0; size];
    DECODER.with_borrow_mut(|decoder| {
        decoder.reset(false);
        let status = decoder.decompress(input, &mut output, InflateFlush::Finish).ok()?;
        let counts = (decoder.total_in() as usize, decoder.total_out() as usize);
        (status == Status::StreamEnd && counts == (input.len(), size)).then_some(())
    })?;
    vm().cache.note_inflated(input, &output);
    Some(output.into())
}
