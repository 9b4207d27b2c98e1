//! The VM as one compilation sees it.
//!
//! The compiler runs as an ordinary thread that may touch the heap, and pauses for safepoints between questions.
//! Every class and object that an answer names is kept alive until the compilation ends.

use std::cell::{Ref, RefCell};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};

use phin_abi::TypeCounts;
use phin_baseline::profile::{BRANCH_FALLS, BRANCH_RUNS, Record, SWITCH_CASES};
use phin_classfile::bytecode::{Instruction, InvokeKind, decode};
use phin_classfile::{Constant as Pooled, CpIndex, descriptor};
use phin_opt::runtime::*;
use phin_opt::{Callee, Kind};
use rustc_hash::FxHashMap;

use super::{constancy, dependencies, tiers};
use crate::class::{Intrinsic, Role, Selection};
use crate::execution::{ENTRY, FORM, TARGET};
use crate::metadata::Pin;
use crate::{ClassRef, Handle, LoaderRef, MethodRef, Obj, Thread, classes, vm};

const REFLECTION: [&[u8]; 3] = [b"java/lang/reflect/", b"jdk/internal/reflect/", b"sun/reflect/"];

/// For an id from a [`View`], or from code that has not been freed.
pub(super) fn class_of(id: ClassId) -> ClassRef {
    // SAFETY: a view pins the classes that it names, and code is freed with them.
    unsafe { ClassRef::from_address(id.0) }.expect("a class does not lie at 0")
}

/// As [`class_of`].
pub(super) fn method_of(id: MethodId) -> MethodRef {
    // SAFETY: as above.
    unsafe { MethodRef::from_address(id.0) }.expect("a method does not lie at 0")
}

pub(super) struct View<'t> {
    pub root: MethodRef,
    pub hierarchy_version: usize,
    is_cautious: bool,
    pub redefinitions: usize,
    /// The classes of the methods that answers have named. They are listed only once some class has been redefined.
    holders: RefCell<Vec<ClassRef>>,
    thread: RefCell<&'t mut Thread>,
    pins: RefCell<FxHashMap<u32, Pin>>,
    objects: RefCell<Vec<Handle>>,
    handlers: RefCell<Vec<Spot>>,
    unique_targets: RefCell<FxHashMap<(ClassId, MethodId), Option<MethodId>>>,
}

fn instruction_at<'a>(spot: Spot) -> Option<Instruction<'a>> {
    decode(method_of(spot.method).declaration().code()?.bytes, spot.bci as usize).ok().map(|decoded| decoded.0)
}

/// The instruction's record in its method's profile, if it is of the expected sort.
fn profile_at<'a>(spot: Spot, expected: impl FnOnce(Record) -> bool) -> Option<&'a [AtomicU32]> {
    let profile = method_of(spot.method).code()?.profile()?;
    let record = Record::of(&instruction_at(spot)?).filter(|&record| expected(record))?;
    Some(&profile.words()[profile.layout.record_at(spot.bci as usize)?..][..record.words()])
}

impl<'t> View<'t> {
    pub fn new(t: &'t mut Thread, root: MethodRef) -> View<'t> {
        let (pins, objects, handlers, unique_targets) = Default::default();
        let hierarchy_version = vm().jit.hierarchy_version.load(SeqCst);
        let (redefinitions, holders) = (vm().jit.redefinitions.load(Relaxed), RefCell::default());
        let view = View {
            root,
            hierarchy_version,
            is_cautious: tiers::retires_often(root),
            redefinitions,
            holders,
            thread: RefCell::new(t),
            pins,
            objects,
            handlers,
            unique_targets,
        };
        view.method_id(root);
        view
    }

    pub fn thread(&self) -> Ref<'_, Thread> {
        Ref::map(self.thread.borrow(), |thread| &**thread)
    }

    pub fn blocking<T>(&self, body: impl FnOnce() -> T) -> T {
        self.thread.borrow_mut().blocking(body)
    }

    pub fn object<'o>(&self, t: &'o Thread, id: ObjectId) -> Obj<'o> {
        t.get(self.objects.borrow()[id.0 as usize])
    }

    /// The units that can be unloaded, and that some answer named.
    pub fn units(&self) -> Box<[u32]> {
        self.pins.borrow().keys().copied().collect()
    }

    pub fn holders(&self) -> Box<[ClassRef]> {
        self.holders.borrow().as_slice().into()
    }

    pub fn entered_handlers(&self) -> Box<[Spot]> {
        self.handlers.borrow().as_slice().into()
    }

    fn class_id(&self, class: ClassRef) -> ClassId {
        let unit = class.unit();
        if !unit.is_permanent() {
            self.pins.borrow_mut().entry(unit.id()).or_insert_with(|| unit.pin());
        }
        ClassId(class.address())
    }

    fn method_id(&self, method: MethodRef) -> MethodId {
        self.class_id(method.class());
        if self.redefinitions == 0 {
            return MethodId(method.address());
        }
        if !self.holders.borrow().contains(&method.class()) {
            self.holders.borrow_mut().push(method.class());
        }
        MethodId(if method.is_obsolete() { method.declared() } else { method }.address())
    }

    fn object_id(&self, t: &Thread, object: Obj<'_>) -> Option<ObjectId> {
        let (object, mut objects) = (object.non_null()?, self.objects.borrow_mut());
        let index = objects.iter().position(|&known| t.get(known).raw() == object.raw()).unwrap_or(objects.len());
        if index == objects.len() {
            objects.push(t.handle(object));
            self.class_id(object.class());
            if Some(object.class()) == classes::CLASS.lookup() {
                self.class_id(object.mirrored_class());
            }
        }
        Some(ObjectId(index as u32))
    }

    /// `word` has just been read from a root or an object.
    fn constant(&self, kind: Kind, word: u64) -> Constant {
        let t = self.thread();
        match kind {
            Kind::Ref => {
                // SAFETY: the word is a reference, and no safepoint has come since it was read.
                let object = unsafe { t.obj_from_word(word) };
                self.object_id(&t, object).map_or(Constant::Bits(0), Constant::Object)
            }
            Kind::Long | Kind::Double => Constant::Bits(word as i64),
            _ => Constant::Bits((word as i32).into()),
        }
    }

    /// Until a class is initialised, only the initialising thread can be in its static methods.
    fn is_ready(&self, class: ClassRef) -> bool {
        class.is_initialised() || class == self.root.class() && self.root.flags().is_static()
    }
}

impl Runtime for View<'_> {
    fn method(&self, id: MethodId) -> MethodInfo<'_> {
        self.thread.borrow_mut().safepoint();
        let method = method_of(id);
        let (class, declaration) = (method.class(), (method.role() == Role::Declared).then(|| method.declaration()));
        let annotated =
            |name| class.loader().is_privileged() && declaration.is_some_and(|method| method.has_annotation(name));
        MethodInfo {
            class: ClassId(class.address()),
            declaration,
            system_class: class.loader().is_boot().then(|| crate::versions::modern_name(class.name())),
            linker: match method.role() {
                Role::Intrinsic(Intrinsic::InvokeBasic) => Some(Linker::InvokeBasic),
                Role::Intrinsic(Intrinsic::LinkToStatic) => Some(Linker::Static),
                Role::Intrinsic(Intrinsic::LinkToSpecial) => Some(Linker::Special),
                Role::Intrinsic(Intrinsic::LinkToVirtual) => Some(Linker::Virtual),
                _ => None,
            },
            inlining: match () {
                () if method.stays_baseline() => Inlining::Never,
                () if annotated(crate::versions::running_name(b"Ljdk/internal/vm/annotation/DontInline;")) => {
                    Inlining::Never
                }
                () if annotated(crate::versions::running_name(b"Ljdk/internal/vm/annotation/ForceInline;")) => {
                    Inlining::Forced
                }
                () => Inlining::Allowed,
            },
            // A method that the VM replaces never gets code.
            has_run: method.code().is_some(),
            may_be_glue: method.is_hidden()
                || method.is_lambda_form()
                || class.is_magic_accessor()
                || REFLECTION.iter().any(|package| class.name().starts_with(package)),
            is_built_in: method.code().is_none() && method.target.load(Relaxed) != 0,
            optimised_size: tiers::optimised_size(method),
        }
    }

    fn dispatch(&self, id: MethodId) -> Callee {
        let method = method_of(id);
        match (method.vtable_offset(), method.itable_hash()) {
            _ if method.is_fixed() => Callee::Direct(id),
            (Some(offset), _) => Callee::Virtual(offset),
            (_, Some(hash)) => Callee::Interface(id, hash),
            _ => Callee::Dispatch(id),
        }
    }

    fn select(&self, receiver: ClassId, method: MethodId) -> Option<MethodId> {
        method_of(method).select(class_of(receiver)).ok().map(|selected| self.method_id(selected))
    }

    fn unique_target(&self, class: ClassId, method: MethodId) -> Option<MethodId> {
        let find =
            || dependencies::unique_target(class_of(class), method_of(method)).map(|target| self.method_id(target));
        *self.unique_targets.borrow_mut().entry((class, method)).or_insert_with(find)
    }

    fn linked_target(&self, linker: Linker, object: ObjectId) -> Option<MethodId> {
        let t = self.thread();
        let mut member = self.object(&t, object);
        if linker == Linker::InvokeBasic {
            member = member.reference(&FORM).non_null()?.reference(&ENTRY).non_null()?;
        }
        // SAFETY: a `MemberName` keeps its target loaded.
        unsafe { MethodRef::from_address(member.get(&TARGET)) }.map(|target| self.method_id(target))
    }

    fn class_word(&self, class: ClassId, offset: i32) -> u32 {
        assert!((0..=phin_abi::class::SUPER).contains(&offset));
        // SAFETY: the word lies in the record of a pinned class.
        unsafe { *((class.0 + offset as u32) as usize as *const u32) }
    }

    fn is_subtype(&self, class: ClassId, supertype: ClassId) -> bool {
        class_of(class).is_subtype_of(class_of(supertype))
    }

    fn is_final(&self, class: ClassId) -> bool {
        let element = class_of(class).element();
        element.is_primitive() || element.flags().is_final()
    }

    fn can_instantiate(&self, class: ClassId) -> bool {
        let class = class_of(class);
        class.file().is_some()
            && class.is_initialised()
            && class.is_instantiable()
            && Some(class) != classes::CLASS.lookup()
    }

    fn mirror(&self, class: ClassId) -> Option<ObjectId> {
        let t = self.thread();
        self.object_id(&t, class_of(class).mirror(&t))
    }

    fn basic_array(&self, element: Kind) -> Option<ClassId> {
        match element {
            Kind::Ref => self.array_of(ClassId(classes::OBJECT.lookup()?.address())),
            _ => Some(self.class_id(ClassRef::primitive_array(element.in_descriptor()))),
        }
    }

    fn system_class(&self, name: &str) -> Option<ClassId> {
        LoaderRef::boot()
            .lookup(name.as_bytes())
            .filter(|class| class.is_initialised())
            .map(|class| self.class_id(class))
    }

    fn declared_class(&self, method: MethodId, descriptor: &[u8]) -> Option<ClassId> {
        let class = match descriptor {
            [b'[', letter] => ClassRef::primitive_array(descriptor::Kind::of(&[*letter])),
            [b'[', component @ ..] => return self.array_of(self.declared_class(method, component)?),
            // No other loader may define a class of these packages.
            [b'L', name @ .., b';'] if name.starts_with(b"java/") => LoaderRef::boot().lookup(name)?,
            [b'L', name @ .., b';'] => method_of(method).class().loader().lookup(name)?,
            _ => return None,
        };
        (!class.is_interface()).then(|| self.class_id(class))
    }

    fn array_of(&self, component: ClassId) -> Option<ClassId> {
        class_of(component).known_array_class().map(|class| self.class_id(class))
    }

    fn box_cache(&self, class: ClassId) -> Option<ObjectId> {
        let name = if class_of(class).name() == b"java/lang/Long" {
            "java/lang/Long$LongCache"
        } else {
            "java/lang/Integer$IntegerCache"
        };
        let (t, holder) = (self.thread(), class_of(self.system_class(name)?));
        self.object_id(&t, holder.mirror(&t).load_reference(holder.offset_of_field("cache")? as usize, Relaxed))
    }

    fn field_offset(&self, class: ClassId, name: &[u8]) -> Option<i32> {
        class_of(class).offset_of_field(str::from_utf8(name).ok()?).map(|offset| offset as i32)
    }

    fn read(&self, object: ObjectId, offset: i32, kind: Kind) -> Constant {
        let word = self.object(&self.thread(), object).load_word(kind.in_descriptor(), offset as usize, Acquire);
        self.constant(kind, word)
    }

    fn class_at(&self, spot: Spot) -> Option<ClassId> {
        let resolved = |index| method_of(spot.method).version().resolved_class(index);
        let class = match instruction_at(spot)? {
            Instruction::New(index) => {
                resolved(index).filter(|&class| self.is_ready(class) && phin_link::check_instantiable(class).is_ok())
            }
            Instruction::NewReferenceArray(index) => resolved(index)?.known_array_class(),
            Instruction::CheckCast(index) | Instruction::InstanceOf(index) | Instruction::MultiNewArray(index, _) => {
                resolved(index)
            }
            _ => None,
        };
        class.map(|class| self.class_id(class))
    }

    fn field_at(&self, spot: Spot) -> Option<Field> {
        let (method, Instruction::Field(op, index)) = (method_of(spot.method), instruction_at(spot)?) else {
            return None;
        };
        let field =
            method.version().resolved_field(index).filter(|field| field.flags().is_static() == op.is_static())?;
        if op.is_static() && !self.is_ready(field.class) || op.is_put() && !constancy::may_write(method, field) {
            return None;
        }
        let (holder, mutability) = (self.class_id(field.class), constancy::mutability(field));
        Some(Field { holder, offset: field.offset() as i32, kind: Kind::of(field.kind())?, mutability })
    }

    fn call_at(&self, spot: Spot) -> Option<Call> {
        let caller = method_of(spot.method);
        let (method, named) = match instruction_at(spot)? {
            Instruction::InvokeDynamic(_) => (caller.linked_call_site(spot.bci as usize)?, None),
            Instruction::Invoke(kind, index) => {
                let (method, member) =
                    (caller.version().resolved_method(index, kind)?, caller.version().file().member_ref(index)?);
                let named = match (method.role(), kind) {
                    (Role::Checked { named, selection: Selection::Special }, _) => Some(named),
                    (Role::Adapter | Role::Intrinsic(_), _) | (_, InvokeKind::Special) => None,
                    (_, InvokeKind::Static) => self.is_ready(method.class()).then_some(None)?,
                    _ => Some(caller.version().resolved_class(member.class)?),
                };
                (method, named)
            }
            _ => return None,
        };
        let t = self.thread();
        let unwrapped = method.adapted().and_then(|(target, cell)| match cell {
            Some(cell) => Some((target, Some(self.object_id(&t, cell.get(&t))?))),
            None => Some((target, None)),
        });
        let (method, appendix) = unwrapped.unwrap_or((method, None));
        Some(Call { method: self.method_id(method), receiver_class: named.map(|class| self.class_id(class)), appendix })
    }

    fn constant_at(&self, spot: Spot) -> Option<Constant> {
        let (Instruction::Ldc(index) | Instruction::Ldc2(index)) = instruction_at(spot)? else { return None };
        let class = method_of(spot.method).version();
        let kind = match class.file().constant(index) {
            Pooled::Class(_) => return self.mirror(self.class_id(class.resolved_class(index)?)).map(Constant::Object),
            Pooled::Dynamic(constant) => Kind::of(descriptor::Kind::of(constant.descriptor))?,
            _ => Kind::Ref,
        };
        Some(self.constant(kind, class.resolved_constant(index)?.word()))
    }

    fn catch_class(&self, method: MethodId, index: CpIndex) -> Option<ClassId> {
        method_of(method).version().resolved_class(index).map(|class| self.class_id(class))
    }

    fn branch_counts(&self, spot: Spot) -> [u32; 2] {
        self.thread.borrow_mut().safepoint();
        profile_at(spot, |record| record == Record::Branch).map_or([0; 2], |words| {
            let falls = words[BRANCH_FALLS].load(Relaxed);
            [words[BRANCH_RUNS].load(Relaxed).saturating_sub(falls), falls]
        })
    }

    fn switch_counts(&self, spot: Spot) -> Vec<u32> {
        let Some(words) = profile_at(spot, |record| matches!(record, Record::Switch { .. })) else { return Vec::new() };
        words[SWITCH_CASES..].iter().chain(&words[..SWITCH_CASES]).map(|word| word.load(Relaxed)).collect()
    }

    fn type_counts(&self, spot: Spot) -> TypeCounts {
        let Some(words) = profile_at(spot, |record| record == Record::Types) else { return TypeCounts::default() };
        let [nulls, others, first, first_count, second, second_count] =
            std::array::from_fn(|index| words[index].load(Relaxed));
        // SAFETY: unloading clears the classes that it frees from all profiles.
        [first, second]
            .into_iter()
            .filter_map(|class| unsafe { ClassRef::from_address(class) })
            .for_each(|class| _ = self.class_id(class));
        TypeCounts { nulls, others, classes: [[first, first_count], [second, second_count]] }
    }

    fn handler_entered(&self, spot: Spot) -> bool {
        let method = method_of(spot.method);
        let entered = method.code().map_or(0, |code| code.handlers_entered.load(Relaxed));
        let mut rows = method.declaration().code().into_iter().flat_map(|code| code.handlers()).enumerate();
        let found = entered != 0
            && rows.any(|(index, row)| row.handler == spot.bci as usize && entered >> (index % 64) & 1 != 0);
        self.handlers.borrow_mut().extend(found.then_some(spot));
        found
    }

    fn has_trapped(&self, spot: Spot, reason: Reason) -> bool {
        self.is_cautious && matches!(reason, Reason::Unreached | Reason::Class)
            || tiers::has_trapped(method_of(spot.method), spot.bci, reason)
    }
}
