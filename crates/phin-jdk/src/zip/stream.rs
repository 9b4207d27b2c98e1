//! One deflate stream, which behaves as zlib's does, but may be replayed from the cache.
//!
//! Only class files are cached, and only when a fresh raw stream gets all its input at once. A caller that reads in
//! pieces can see how much input each consumed, so that is recorded too. If it strays from the recorded calls, the
//! decoder catches up and takes over.

use std::cell::RefCell;

use phin_vm::vm;
use zlib_rs::adler32::adler32;
use zlib_rs::{Inflate, InflateError, InflateFlush, Status};

const WINDOW_BITS: u8 = 15;
const CLASS_MAGIC: &[u8] = b"\xca\xfe\xba\xbe";
/// The most that `ZipFile` hands over at once.
const LARGEST_CACHED_INPUT: usize = 64 << 10;
const LARGEST_CACHED_OUTPUT: usize = 1 << 20;
const MOST_STOPS: usize = 1024;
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
        stops: Vec<Stop>,
    },
    Replaying(Replay),
    Replayed,
}

/// The bytes read and written by the end of a call that ran out of room.
type Stop = [u32; 2];

struct Replay {
    input: Vec<u8>,
    output: &'static [u8],
    stops: &'static [Stop],
    /// How many of the stops have been made.
    made: usize,
}

impl Replay {
    /// The step that the decoder would take and its output, if the recording tells.
    fn next(&mut self, offered: &[u8], room: usize) -> Option<(Step, &'static [u8])> {
        let [read, written] = self.stops[..self.made].last().map_or([0; 2], |stop| stop.map(|count| count as usize));
        let rest = self.output.get(written..).filter(|_| self.input.get(read..) == Some(offered))?;
        if rest.len() <= room {
            return Some((Step { read: offered.len(), written: rest.len(), outcome: Outcome::Finished }, rest));
        }
        let stop = self.stops.get(self.made).filter(|stop| stop[1] as usize == written + room)?;
        self.made += 1;
        Some((Step { read: stop[0] as usize - read, written: room, outcome: Outcome::Unfinished }, &rest[..room]))
    }
}

impl Phase {
    fn starting(input: &[u8], room: usize) -> Phase {
        let known = vm().cache.inflated(input).and_then(|output| {
            let stops = if output.len() <= room { &[] } else { vm().cache.inflation_stops(input, room)? };
            Some(Phase::Replaying(Replay { input: input.to_vec(), output, stops, made: 0 }))
        });
        known.unwrap_or_else(|| Phase::Recording { input: input.to_vec(), output: Vec::new(), stops: Vec::new() })
    }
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
        if !matches!(self.phase, Phase::Replayed) {
            self.leave_cache();
        }
        let decoder = self.decoder();
        decoder.set_dictionary(dictionary).map(drop).map_err(|_| decoder.error_message())
    }

    /// Produces at most `room` bytes, and hands them to `deliver` in pieces, each with its offset.
    pub(super) fn inflate(&mut self, input: &[u8], room: usize, mut deliver: impl FnMut(usize, &[u8])) -> Step {
        if matches!(self.phase, Phase::Fresh) && !input.is_empty() {
            let is_cacheable = !self.has_header && input.len() <= LARGEST_CACHED_INPUT && room > 0;
            self.phase = if is_cacheable { Phase::starting(input, room) } else { Phase::Decoding };
        }
        if let Phase::Replaying(replay) = &mut self.phase {
            if let Some((step, piece)) = replay.next(input, room) {
                deliver(0, piece);
                if step.outcome == Outcome::Finished {
                    self.phase = Phase::Replayed;
                }
                return step;
            }
            self.leave_cache();
        }
        match self.phase {
            Phase::Fresh => Step { read: 0, written: 0, outcome: Outcome::Unfinished },
            Phase::Replayed => Step { read: 0, written: 0, outcome: Outcome::Finished },
            _ => self.step(input, room, deliver),
        }
    }

    /// Repeats the calls that have been replayed so far, with the decoder.
    fn leave_cache(&mut self) {
        if let Phase::Replaying(Replay { input, stops, made, .. }) = std::mem::replace(&mut self.phase, Phase::Decoding)
        {
            for (from, to) in [[0; 2]].iter().chain(stops).zip(&stops[..made]) {
                self.step(&input[from[0] as usize..], (to[1] - from[1]) as usize, |_, _| {});
            }
        }
    }

    fn step(&mut self, input: &[u8], room: usize, deliver: impl FnMut(usize, &[u8])) -> Step {
        let step = PIECE.with_borrow_mut(|piece| {
            piece.resize(piece.len().max(room.min(LARGEST_PIECE)), 0);
            self.decode(input, room, piece, deliver)
        });
        let consumed = self.decoder().total_in() as u32;
        if let Phase::Recording { output, stops, .. } = &mut self.phase {
            stops.push([consumed, output.len() as u32]);
            if step.written < room || stops.len() > MOST_STOPS {
                self.phase = Phase::Decoding;
            }
        }
        step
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
        let Phase::Recording { input, output, stops } = &mut self.phase else { return };
        output.extend_from_slice(produced);
        let may_be_class = output.iter().zip(CLASS_MAGIC).all(|(a, b)| a == b) && output.len() <= LARGEST_CACHED_OUTPUT;
        if outcome == Outcome::Finished && consumed == input.len() && output.starts_with(CLASS_MAGIC) {
            vm().cache.note_inflated(input, output, stops);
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
    vm().cache.note_inflated(input, &output, &[]);
    Some(output.into())
}
