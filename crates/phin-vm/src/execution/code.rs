//! Giving a method its baseline code, in either flavour.

use std::cell::RefCell;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

use phin_abi::baseline_frame::{TABLE_CLASS, TABLE_COUNTER, TABLE_METHOD, TABLE_PROFILE};
use phin_baseline::profile::ProfileLayout;
use phin_baseline::{CodeMap, Compiler, FrameMaps, Malformed};

use super::{EntryFn, Native};
use crate::{Handle, JResult, MethodRef, Thread, errors, jit, vm};

thread_local! {
    static COMPILER: RefCell<Compiler> = RefCell::default();
}

/// A thread may run Java code from a destructor, after its own compiler has gone.
fn with_compiler<T>(mut compile: impl FnMut(&mut Compiler) -> T) -> T {
    COMPILER.try_with(|own| compile(&mut own.borrow_mut())).unwrap_or_else(|_| compile(&mut Compiler::default()))
}

pub struct BaselineCode {
    pub start: usize,
    pub map: CodeMap,
}

/// The profiling flavour, and the words that it counts in.
pub struct Profile {
    pub code: BaselineCode,
    pub layout: ProfileLayout,
    address: u32,
}

/// What a method has once it has run.
pub struct MethodCode {
    pub plain: BaselineCode,
    table: u32,
    profile: OnceLock<Box<Profile>>,
    frame_maps: OnceLock<Box<FrameMaps>>,
    /// Bit `n % 64` is set once the `n`th exception handler has been entered.
    pub handlers_entered: AtomicU64,
    pub jit: jit::MethodState,
}

/// # Safety
/// `address` leads to `count` words of a live unit.
unsafe fn words<'a>(address: u32, count: usize) -> &'a [AtomicU32] {
    // SAFETY: as the caller promises.
    unsafe { std::slice::from_raw_parts(address as usize as *const AtomicU32, count) }
}

impl Profile {
    pub fn words(&self) -> &[AtomicU32] {
        // SAFETY: the words were allocated with this layout, in the method's unit.
        unsafe { words(self.address, self.layout.words()) }
    }
}

impl BaselineCode {
    fn compile(method: MethodRef, profile: Option<&ProfileLayout>) -> Result<BaselineCode, Malformed> {
        let (cache, key, profiling) = (&vm().cache, method.version().cache_key(), profile.is_some());
        let compiled = match key.and_then(|key| cache.code(key, method.declaration(), profiling)) {
            Some(cached) => cached,
            None => with_compiler(|compiler| {
                let compiled = compiler.compile(method.declaration(), profile)?;
                let cached = key.and_then(|key| cache.add_code(key, method.declaration(), profiling, compiled));
                Ok(cached.unwrap_or_else(|| method.class().unit().install_code(compiled)))
            })?,
        };
        let (start, map) = (compiled.as_ptr() as usize, CodeMap::of(compiled));
        let flavour = if profiling { "profiling" } else { "plain" };
        vm().machine.name_code(start, map.code().len(), || format!("{method:?} [{flavour}]"));
        Ok(BaselineCode { start, map })
    }

    fn contains(&self, pc: usize) -> bool {
        (self.start..=self.start + self.map.code().len()).contains(&pc)
    }
}

impl MethodCode {
    /// The resolution table, header included.
    pub fn table(&self) -> &[AtomicU32] {
        // SAFETY: the table was allocated with this size, in the method's unit.
        unsafe { words(self.table, self.plain.map.table_words as usize) }
    }

    pub fn table_address(&self) -> u32 {
        self.table
    }

    /// How many more entries and back edges pass before the VM is told that the method is hot.
    pub fn set_counter(&self, count: i32) {
        self.table()[TABLE_COUNTER as usize / 4].store(count as u32, Relaxed);
    }

    pub fn counter(&self) -> i32 {
        self.table()[TABLE_COUNTER as usize / 4].load(Relaxed) as i32
    }

    pub fn profile(&self) -> Option<&Profile> {
        self.profile.get().map(|profile| &**profile)
    }

    /// The flavour that `pc` lies in.
    pub(super) fn containing(&self, pc: usize) -> &BaselineCode {
        self.profile().map(|profile| &profile.code).filter(|code| code.contains(pc)).unwrap_or(&self.plain)
    }

    pub(super) fn frame_maps(&self, method: MethodRef) -> &FrameMaps {
        let declaration = method.declaration();
        self.frame_maps
            .get_or_init(|| Box::new(FrameMaps::of(declaration, &declaration.code().expect("it was compiled"))))
    }
}

impl MethodRef {
    /// `None` until the method has been compiled. The result is valid while the class stays loaded.
    #[inline]
    pub fn code<'a>(self) -> Option<&'a MethodCode> {
        self.record().code.get().map(|code| &**code)
    }

    /// Compiles the plain flavour if need be. The method's entry is left alone.
    pub fn ensure_code<'a>(self) -> Result<&'a MethodCode, Malformed> {
        if let Some(code) = self.code() {
            return Ok(code);
        }
        let plain = BaselineCode::compile(self, None)?;
        Ok(self.record().code.get_or_init(|| {
            let table = self.class().unit().allocate(4 * plain.map.table_words as usize);
            let (profile, frame_maps, handlers_entered, jit) = Default::default();
            let code = Box::new(MethodCode { plain, table, profile, frame_maps, handlers_entered, jit });
            code.table()[TABLE_METHOD as usize / 4].store(self.address(), Relaxed);
            code.table()[TABLE_CLASS as usize / 4].store(self.class().address(), Relaxed);
            code.set_counter(vm().jit.first_count());
            self.table.store(table, Release);
            code
        }))
    }

    /// Compiles the profiling flavour if need be, and makes it the entry if the plain one was.
    pub fn ensure_profile<'a>(self) -> Result<&'a Profile, Malformed> {
        let code = self.ensure_code()?;
        Ok(code.profile.get_or_init(|| {
            let layout = vm().cache.profile_layout(self.version().cache_key(), self.declaration());
            let address = self.class().unit().allocate(4 * layout.words());
            code.table()[TABLE_PROFILE as usize / 4].store(address, Release);
            let compiled = BaselineCode::compile(self, Some(&layout)).expect("the plain flavour compiled");
            let profile = Box::new(Profile { code: compiled, layout, address });
            vm().jit.note_profiled(self, &profile);
            profile
        }))
        .inspect(|profile| _ = self.replace_entry(code.plain.start, profile.code.start))
        .map(|profile| &**profile)
    }
}

impl Thread {
    /// Replaces the entry that every method starts with. It reaches no safepoint unless it throws.
    pub(super) fn prepare_method(&mut self, method: MethodRef) -> JResult<()> {
        let (class, stubs, host) = (method.class(), &vm().machine.stubs, vm().host);
        let may_be_built_in =
            class.loader().is_boot() && (method.flags().is_native() || host.replaces_methods_of(class.name()));
        let (entry, target) = match (class.name(), method.name()) {
            (b"java/lang/Thread", b"currentThread") if may_be_built_in => (stubs.current_thread, 0),
            (_, b"<init>") if class.superclass().is_none() => {
                let register: super::natives::NativeFn =
                    |t, arguments| EntryFn::<(Handle,)>::call(Thread::register_finalizer, t, arguments);
                (stubs.object_constructor, register as usize)
            }
            _ => match may_be_built_in.then(|| host.builtin(method)).flatten() {
                Some(Native::Entry(function)) if method.name() == b"arraycopy" && vm().options.switches.intrinsics => {
                    (stubs.copy_array, function as usize)
                }
                // An attempt that has failed comes back here with its target still set.
                Some(Native::Attempt(function)) if method.target.load(Relaxed) == 0 => {
                    (stubs.attempt, function as usize)
                }
                Some(Native::Leaf(function)) => (stubs.leaf, function as usize),
                Some(Native::Entry(function)) => (stubs.native, function as usize),
                None if method.flags().is_native() => (stubs.native, 0),
                None if method.flags().is_abstract() => {
                    return Err(self.throw(errors::ABSTRACT_METHOD, method.external_name()));
                }
                None | Some(Native::Attempt(_)) => match method.ensure_code() {
                    Ok(code) => (code.profile().map_or(code.plain.start, |profile| profile.code.start), 0),
                    Err(Malformed { bci }) => {
                        return Err(
                            self.throw(errors::VERIFY, format!("Malformed bytecode at offset {bci} of {method:?}"))
                        );
                    }
                },
            },
        };
        method.target.fetch_max(target, Relaxed);
        method.replace_entry(stubs.first_call, entry);
        Ok(())
    }
}
