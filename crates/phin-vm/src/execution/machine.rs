//! The installed stubs, and the naming of generated code for profilers.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Write};
use std::sync::OnceLock;

use parking_lot::Mutex;
use phin_abi::space;
use phin_options::Options;
use phin_stubs::{ByPosition, Emitter, HandleOffsets, HandleStubs, Stubs};

use super::{callbacks, faults};
use crate::metadata::Mapping;
use crate::{KnownField, Reference};

pub(crate) static FORM: KnownField<Reference> = KnownField::new("java/lang/invoke/MethodHandle", "form");
pub(crate) static ENTRY: KnownField<Reference> = KnownField::new("java/lang/invoke/LambdaForm", "vmentry");
pub(crate) static TARGET: KnownField<u32> = KnownField::new("java/lang/invoke/MemberName", "vmtarget");

pub struct Machine {
    pub stubs: Stubs,
    handle_stubs: OnceLock<HandleStubs>,
    append_stubs: OnceLock<ByPosition>,
    invoke_basic_stub: OnceLock<usize>,
    /// Where the next stubs go.
    next_stub: Mutex<usize>,
    perf_map: Option<Mutex<File>>,
    _spaces: [Mapping; 2],
}

fn install<T>(next: &mut usize, generate: impl FnOnce(&mut Emitter) -> T) -> T {
    let mut emitter = Emitter::new(*next);
    let result = generate(&mut emitter);
    let code = emitter.finish();
    assert!(*next + code.len() <= space::STUBS.end);
    // SAFETY: the stubs' space is mapped, and nothing has used this part of it.
    unsafe { (*next as *mut u8).copy_from_nonoverlapping(code.as_ptr(), code.len()) };
    *next = (*next + code.len()).next_multiple_of(64);
    result
}

impl Machine {
    pub(crate) fn create(options: &Options) -> io::Result<Machine> {
        let spaces = [Mapping::at(space::STUBS, true)?, Mapping::at(space::SELECTORS, false)?];
        let mut next = space::STUBS.start;
        let stubs = install(&mut next, |emitter| Stubs::generate(emitter, &callbacks::addresses()));
        faults::install_handlers()?;
        let perf_map = options.switches.perf_map.then(|| File::create(format!("/tmp/perf-{}.map", std::process::id())));
        let perf_map = perf_map.transpose()?.map(Mutex::new);
        let ((handle_stubs, append_stubs, invoke_basic_stub), next_stub) = (Default::default(), Mutex::new(next));
        let machine =
            Machine { stubs, handle_stubs, append_stubs, invoke_basic_stub, next_stub, perf_map, _spaces: spaces };
        machine.name_code(space::STUBS.start, space::STUBS.len(), || "stubs");
        Ok(machine)
    }

    /// Assembles more stubs, which last for good.
    pub fn install_stubs<T>(&self, generate: impl FnOnce(&mut Emitter) -> T) -> T {
        install(&mut self.next_stub.lock(), generate)
    }

    pub(crate) fn append_stubs(&self) -> ByPosition {
        *self.append_stubs.get_or_init(|| self.install_stubs(ByPosition::appending))
    }

    pub(crate) fn handle_stubs(&self) -> &HandleStubs {
        self.handle_stubs
            .get_or_init(|| self.install_stubs(|e| HandleStubs::generate(e, &self.stubs, TARGET.offset() as i32)))
    }

    pub(crate) fn invoke_basic_stub(&self) -> usize {
        *self.invoke_basic_stub.get_or_init(|| {
            let offsets = HandleOffsets {
                form: FORM.offset() as i32,
                entry: ENTRY.offset() as i32,
                target: TARGET.offset() as i32,
            };
            self.install_stubs(|emitter| offsets.invoke_basic(emitter))
        })
    }

    /// Tells `perf` what lies at an address, under `--perf-map`.
    pub fn name_code<N: Display>(&self, start: usize, length: usize, name: impl FnOnce() -> N) {
        if let Some(file) = &self.perf_map {
            _ = file.lock().write_all(format!("{start:x} {length:x} {}\n", name()).as_bytes());
        }
    }
}
