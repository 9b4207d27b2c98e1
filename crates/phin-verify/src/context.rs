//! What both verifiers keep for one class: numbered class names, the constant pool as types, and the oracle's answers.
//!
//! Everything is filled in on first use, so each constant is parsed once and each question is asked once.

use std::ops::Range;

use phin_classfile::descriptor::{self, Kind};
use phin_classfile::{ClassFile, Code, Constant, CpIndex, MemberKind, Method};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::error::{Stop, Verdict};
use crate::types::{Type, WELL_KNOWN};
use crate::{Answer, ClassRef, ErrorKind, Question, Refusal};

pub(crate) type Ask<'o> = dyn FnMut(Question<'_>) -> Result<Answer, ()> + 'o;

/// A crafted method can make verification cubic, so steps that are not linear in the code draw on an allowance. It
/// holds about a second's work, and each method tops it up in proportion to its length.
const MAX_EFFORT: usize = 1 << 28;
const EFFORT_PER_BYTE: usize = 1 << 10;

pub(crate) struct Context<'a> {
    pub file: &'a ClassFile,
    pub this: Type,
    /// `Top` in `Object`.
    pub superclass: Type,
    ask: &'a mut Ask<'a>,
    classes: Vec<KnownClass<'a>>,
    numbers: FxHashMap<&'a [u8], u32>,
    ancestors: FxHashMap<(u32, u32), Type>,
    subclasses: FxHashMap<(u32, u32), bool>,
    /// For each constant, one more than its index in `named` or `members`, or zero.
    parsed: Vec<u16>,
    named: Vec<Type>,
    members: Vec<Member>,
    parameters: Vec<Type>,
    effort: usize,
}

struct KnownClass<'a> {
    reference: ClassRef<'a>,
    is_interface: Option<bool>,
    names_superclass: Option<bool>,
}

/// A field or method reference, or a call site.
#[derive(Clone, Copy)]
pub(crate) struct Member {
    /// `None` for a call site.
    pub kind: Option<MemberKind>,
    pub name: Name,
    pub class: Type,
    /// The field's type or the method's result, as on the stack.
    pub value: Type,
    pub parameter_slots: u32,
    parameters: (u32, u32),
    is_foreign_protected: Option<bool>,
}

/// The method names that have rules of their own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Name {
    Ordinary,
    Constructor,
    /// Any other that starts with `<`.
    Internal,
    Clone,
}

impl Member {
    /// For [`Context::parameter`].
    #[inline]
    pub fn parameters(&self) -> Range<usize> {
        self.parameters.0 as usize..self.parameters.1 as usize
    }
}

impl<'a> Context<'a> {
    pub fn new(file: &'a ClassFile, hidden_name: Option<&'a [u8]>, ask: &'a mut Ask<'_>) -> Self {
        let expected = 24 + file.constant_count() / 6;
        let mut context = Self {
            file,
            this: Type::TOP,
            superclass: Type::TOP,
            ask,
            classes: Vec::with_capacity(expected),
            numbers: FxHashMap::with_capacity_and_hasher(expected, FxBuildHasher),
            ancestors: FxHashMap::default(),
            subclasses: FxHashMap::default(),
            parsed: vec![0; file.constant_count()],
            named: Vec::with_capacity(expected),
            members: Vec::with_capacity(expected),
            parameters: Vec::with_capacity(expected),
            effort: MAX_EFFORT,
        };
        for name in WELL_KNOWN {
            context.class(name);
        }
        // Only `this_class` means a hidden class. Its file's name means some other class anywhere else.
        context.this = context.class(hidden_name.unwrap_or(file.name()));
        context.remember_class(file.this_class(), context.this);
        context.superclass = file.super_class().and_then(|index| context.class_at(index)).unwrap_or(Type::TOP);
        context
    }

    /// In internal form.
    pub fn name(&self) -> &'a [u8] {
        self.name_of(self.this)
    }

    /// The name of a class, or of an array's element class.
    pub fn name_of(&self, class: Type) -> &'a [u8] {
        self.classes[class.id as usize].reference.name
    }

    #[inline]
    pub fn spend(&mut self, steps: usize) -> Verdict {
        self.effort = self.effort.checked_sub(steps).ok_or_else(|| self.too_complex())?;
        Ok(())
    }

    #[cold]
    fn too_complex(&self) -> Box<Stop> {
        let message = format!("Class {} is too complex to verify", descriptor::external_name(self.name()));
        Box::new(Stop::Final(Refusal { kind: ErrorKind::Verify, message }))
    }

    /// The type of a field or return descriptor, not widened.
    #[inline]
    pub fn declared(&mut self, descriptor: &'a [u8]) -> Type {
        let (brackets, element) = descriptor.split_at(descriptor::dimensions(descriptor));
        let element = match element {
            [b'L', name @ .., b';'] => self.class(name),
            _ => Type::of_kind(Kind::of(element)),
        };
        element.with_dimensions(brackets.len() as u16)
    }

    /// The methods with code, in the type checker's order, which is the reverse of type inference's.
    ///
    /// HotSpot sorts methods by the address of their interned name. Names that the JDK has already used come first, in
    /// an order that depends on its build; only the earliest of those are predictable. New names keep their order.
    pub fn bodies(&self) -> impl DoubleEndedIterator<Item = (Method<'a>, Code<'a>)> + use<'a> {
        let rank = |method: &Method<'_>| match method.name() {
            b"<init>" => 0,
            b"<clinit>" => 1,
            b"main" => 2,
            b"run" => 3,
            b"get" => 4,
            b"toString" => 5,
            _ => 6,
        };
        let mut order: Vec<_> = self.file.methods().map(|method| (rank(&method), method.index())).collect();
        order.sort_unstable();
        let file = self.file;
        let methods = order.into_iter().map(move |(_, index)| file.method(index));
        methods.filter_map(|method| Some((method, method.code()?)))
    }

    /// Starts on `method`: appends its initial locals, and returns its declared result.
    pub fn enter(&mut self, method: &Method<'a>, code: &Code<'_>, locals: &mut Vec<Type>) -> Type {
        self.effort = MAX_EFFORT.min(self.effort + EFFORT_PER_BYTE * code.bytes.len());
        if !method.flags().is_static() {
            let is_constructed_here = method.name() == b"<init>" && self.this != Type::OBJECT;
            locals.push(if is_constructed_here { Type::UNINITIALISED_THIS } else { self.this });
        }
        let mut parameters = descriptor::parameters(method.descriptor());
        for parameter in &mut parameters {
            locals.extend(self.declared(parameter).widened().slots());
        }
        self.declared(parameters.return_type())
    }

    /// The class or array that a `CONSTANT_Class` names.
    #[inline]
    pub fn class_at(&mut self, index: CpIndex) -> Option<Type> {
        let name = self.file.class_name(index)?;
        if let Some(known) = self.parsed[index.index()].checked_sub(1) {
            return Some(self.named[usize::from(known)]);
        }
        let class = if name.starts_with(b"[") { self.declared(name) } else { self.class(name) };
        self.remember_class(index, class);
        Some(class)
    }

    /// The type that `ldc` or `ldc2_w` gives a constant.
    pub fn loadable_at(&mut self, index: CpIndex) -> Option<Type> {
        Some(match self.file.constant(index) {
            Constant::Integer(_) => Type::INT,
            Constant::Float(_) => Type::FLOAT,
            Constant::Long(_) => Type::LONG,
            Constant::Double(_) => Type::DOUBLE,
            Constant::String(_) => Type::STRING,
            Constant::Class(_) if self.file.version().major >= 49 => Type::CLASS,
            Constant::MethodType(_) => Type::METHOD_TYPE,
            Constant::MethodHandle { .. } => Type::METHOD_HANDLE,
            Constant::Dynamic(constant) => self.declared(constant.descriptor).widened(),
            _ => return None,
        })
    }

    #[inline]
    pub fn member_at(&mut self, index: CpIndex) -> Option<Member> {
        match self.parsed.get(index.index())?.checked_sub(1) {
            Some(known) if self.file.class_name(index).is_none() => Some(self.members[usize::from(known)]),
            _ => self.parse_member(index),
        }
    }

    /// As on the stack.
    #[inline]
    pub fn parameter(&self, index: usize) -> Type {
        self.parameters[index]
    }

    /// Whether a field reference names the verified class, and a field that this class itself declares.
    pub fn is_own_field(&mut self, index: CpIndex) -> bool {
        self.file.member_ref(index).is_some_and(|field| {
            self.class_at(field.class) == Some(self.this)
                && self.file.find_field(field.name, field.descriptor).is_some()
        })
    }

    pub fn is_interface(&mut self, class: Type) -> Verdict<bool> {
        let known = &self.classes[class.id as usize];
        if let Some(answer) = known.is_interface {
            return Ok(answer);
        }
        let answer = self.holds(Question::IsInterface(known.reference))?;
        self.classes[class.id as usize].is_interface = Some(answer);
        Ok(answer)
    }

    pub fn is_subclass(&mut self, class: Type, other: Type) -> Verdict<bool> {
        if let Some(&answer) = self.subclasses.get(&(class.id, other.id)) {
            return Ok(answer);
        }
        let answer = self.holds(Question::IsSubclass(self.reference(class), self.reference(other)))?;
        self.subclasses.insert((class.id, other.id), answer);
        Ok(answer)
    }

    pub fn common_superclass(&mut self, class: Type, other: Type) -> Verdict<Type> {
        if let Some(&common) = self.ancestors.get(&(class.id, other.id)) {
            return Ok(common);
        }
        let start = self.reference(class);
        let common = match self.answer(Question::CommonSuperclass(start, self.reference(other)))? {
            Answer::Height(0) => class,
            Answer::Height(height) => self.number(ClassRef { height: start.height.saturating_add(height), ..start }),
            _ => Type::OBJECT,
        };
        self.ancestors.insert((class.id, other.id), common);
        Ok(common)
    }

    /// Whether a superclass of the verified class has the name of `class`.
    #[inline]
    pub fn names_superclass(&mut self, class: Type) -> Verdict<bool> {
        if !class.is_class() || class == self.this {
            return Ok(false);
        }
        let known = &self.classes[class.id as usize];
        if let Some(answer) = known.names_superclass {
            return Ok(answer);
        }
        let ClassRef { name, height } = known.reference;
        let answer = class == self.superclass || height == 0 && self.holds(Question::HasSuperclassNamed(name))?;
        self.classes[class.id as usize].names_superclass = Some(answer);
        Ok(answer)
    }

    /// Whether the member at `index`, already parsed, may be used only on instances of the verified class.
    #[inline]
    pub fn is_foreign_protected(&mut self, index: CpIndex) -> Verdict<bool> {
        let at = usize::from(self.parsed[index.index()]) - 1;
        let Member { class, is_foreign_protected, .. } = self.members[at];
        if let Some(answer) = is_foreign_protected {
            return Ok(answer);
        }
        let mut answer = self.names_superclass(class)?;
        if answer && let Some(member) = self.file.member_ref(index) {
            let (class, name, descriptor) = (member.class_name, member.name, member.descriptor);
            answer = self.holds(Question::IsForeignProtected { class, name, descriptor })?;
        }
        self.members[at].is_foreign_protected = Some(answer);
        Ok(answer)
    }

    fn parse_member(&mut self, index: CpIndex) -> Option<Member> {
        let (kind, class_index, name, descriptor) = match self.file.member_ref(index) {
            Some(member) => (Some(member.kind), member.class, member.name, member.descriptor),
            None => self.file.invoke_dynamic(index).map(|site| (None, CpIndex(0), site.name, site.descriptor))?,
        };
        let class = self.class_at(class_index).unwrap_or(Type::TOP);
        let (first, mut parameter_slots, mut value) = (self.parameters.len() as u32, 0, descriptor);
        if kind != Some(MemberKind::Field) {
            let mut parameters = descriptor::parameters(descriptor);
            for parameter in &mut parameters {
                let parameter = self.declared(parameter).widened();
                parameter_slots += parameter.size() as u32;
                self.parameters.push(parameter);
            }
            value = parameters.return_type();
        }
        let name = match name {
            b"<init>" => Name::Constructor,
            [b'<', ..] => Name::Internal,
            b"clone" => Name::Clone,
            _ => Name::Ordinary,
        };
        let (value, parameters) = (self.declared(value).widened(), (first, self.parameters.len() as u32));
        let member = Member { kind, name, class, value, parameter_slots, parameters, is_foreign_protected: None };
        self.members.push(member);
        self.parsed[index.index()] = self.members.len() as u16;
        Some(member)
    }

    fn remember_class(&mut self, index: CpIndex, class: Type) {
        if self.file.class_name(index).is_some() {
            self.named.push(class);
            self.parsed[index.index()] = self.named.len() as u16;
        }
    }

    fn class(&mut self, name: &'a [u8]) -> Type {
        let next = self.classes.len() as u32;
        let id = *self.numbers.entry(name).or_insert(next);
        if id == next { self.number(ClassRef { name, height: 0 }) } else { Type::class(id) }
    }

    fn number(&mut self, reference: ClassRef<'a>) -> Type {
        self.classes.push(KnownClass { reference, is_interface: None, names_superclass: None });
        Type::class(self.classes.len() as u32 - 1)
    }

    fn reference(&self, class: Type) -> ClassRef<'a> {
        self.classes[class.id as usize].reference
    }

    fn answer(&mut self, question: Question<'_>) -> Verdict<Answer> {
        (self.ask)(question).map_err(|()| Box::new(Stop::Oracle))
    }

    fn holds(&mut self, question: Question<'_>) -> Verdict<bool> {
        Ok(self.answer(question)? == Answer::Yes)
    }
}
