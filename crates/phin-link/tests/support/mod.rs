//! A linker over classes that tests describe in a few words.

mod world;

use std::collections::HashMap;

use phin_classfile::bytecode::{FieldOp, InvokeKind};
use phin_classfile::writer::{ClassWriter, words};
use phin_classfile::{AccessFlags, ClassFile, CpIndex, ParseOptions};
use phin_link::{
    Class, FieldUse, LinkProblem, Linker, LoaderConstraints, Member, Nest, Reference, resolve_call, resolve_field,
};
pub use world::{Home, TestClass};

pub const APP: Home = Home { loader: "app", module: None };
pub const OTHER: Home = Home { loader: "other", module: None };

pub struct World {
    /// By name; a later definition hides an earlier one.
    classes: HashMap<Vec<u8>, TestClass>,
    nests: HashMap<TestClass, Nest<TestClass>>,
    defined: HashMap<(String, Vec<u8>), TestClass>,
    constraints: LoaderConstraints<&'static str, TestClass>,
}

impl World {
    /// Defines each line with [`define`](Self::define), in the application's loader.
    pub fn of(lines: &str) -> Self {
        let (classes, nests, defined, constraints) = Default::default();
        let mut world = Self { classes, nests, defined, constraints };
        let object = "public java/lang/Object; public hashCode()I; protected clone()V; public final notify()V";
        world.define(Home { loader: "bootstrap", module: Some("java.base") }, object);
        lines.lines().map(str::trim).filter(|line| !line.is_empty()).for_each(|line| _ = world.define(APP, line));
        world
    }

    /// `FLAGS NAME [extends A] [implements I,J] [host H] [members A,B] [permits A,B]`, then after each `;` a
    /// `FLAGS name(DESCRIPTOR)V` or a `FLAGS name:DESCRIPTOR`.
    pub fn define(&mut self, home: Home, description: &str) -> TestClass {
        let mut parts = description.split("; ");
        let (flags, head) = split_flags(parts.next().unwrap());
        let list =
            |key| head.iter().skip_while(move |&&word| word != key).nth(1).into_iter().flat_map(|w| w.split(','));
        let mut class = ClassWriter::new(flags, head[0], list("extends").next().unwrap_or("java/lang/Object"));
        class.version.major = 61;
        class.super_class = class.super_class.filter(|_| head[0] != "java/lang/Object");
        list("implements").for_each(|name| _ = class.interface(name));
        for (key, attribute) in [("host", "NestHost"), ("members", "NestMembers"), ("permits", "PermittedSubclasses")] {
            let names: Vec<_> = list(key).map(|name| class.pool.class(name).0).collect();
            if !names.is_empty() {
                class.attribute(
                    attribute,
                    words((key != "host").then_some(names.len() as u16).into_iter().chain(names)),
                );
            }
        }
        for (flags, member) in parts.map(split_flags) {
            let (name, descriptor) = split_member(member[0]);
            if descriptor.starts_with('(') {
                let mut method = class.method(flags, name, descriptor);
                if !flags.intersects(AccessFlags::ABSTRACT | AccessFlags::NATIVE) {
                    let mut code = phin_classfile::writer::CodeBuilder::new(0, 8);
                    code.return_value(None);
                    method.code(code);
                }
            } else {
                class.field(flags, name, descriptor);
            }
        }
        let file = ClassFile::parse(class.finish().unwrap(), &ParseOptions::default()).unwrap();
        let class = TestClass::define(file, home, |name| self.classes.get(name).copied().ok_or(())).unwrap();
        self.classes.insert(class.name().to_vec(), class);
        self.defined.insert((class.origin().loader, class.name().to_vec()), class);
        class
    }

    pub fn class(&self, name: &str) -> TestClass {
        self.classes[name.as_bytes()]
    }

    /// `target` is like `p/A.m()V`.
    pub fn call(&mut self, caller: &str, kind: InvokeKind, target: &str) -> Result<Member<TestClass>, String> {
        let reference = self.reference(caller, target);
        resolve_call(self, &reference, kind, reference.class.flags().is_interface())
    }

    /// `target` is like `p/A.f:I`. The instruction is in a method called `run`.
    pub fn access(&mut self, caller: &str, op: FieldOp, target: &str) -> Result<Member<TestClass>, String> {
        resolve_field(self, &self.reference(caller, target), Some(FieldUse { op, method: b"run" }))
    }

    fn reference<'a>(&self, caller: &str, target: &'a str) -> Reference<'a, TestClass> {
        let (class, member) = target.split_once('.').unwrap();
        let (name, descriptor) = split_member(member);
        let (caller, class) = (Some(self.class(caller)), self.class(class));
        Reference { caller, class, name: name.as_bytes(), descriptor: descriptor.as_bytes() }
    }
}

impl Linker<TestClass> for World {
    type Error = String;

    fn report(&mut self, problem: LinkProblem<TestClass>) -> String {
        describe(&problem)
    }

    fn known_nest(&self, class: TestClass) -> Option<Nest<TestClass>> {
        self.nests.get(&class).cloned()
    }

    fn remember_nest(&mut self, class: TestClass, nest: Nest<TestClass>) {
        self.nests.insert(class, nest);
    }

    fn resolve_nest_host(&mut self, class: TestClass, host: CpIndex) -> Result<Result<TestClass, String>, String> {
        let name = class.file().unwrap().class_name(host).unwrap();
        Ok(self.classes.get(name).copied().ok_or_else(|| "java.lang.NoClassDefFoundError".to_owned()))
    }

    fn constrain(&mut self, name: &[u8], a: TestClass, b: TestClass) -> bool {
        let side = |class: TestClass| {
            let loader = class.origin().loader;
            (&*loader.clone().leak(), self.defined.get(&(loader, name.to_vec())).copied())
        };
        self.constraints.add(name, side(a), side(b))
    }
}

pub fn describe(problem: &LinkProblem<TestClass>) -> String {
    format!("{}: {}", &problem.error_class().class_name()["java/lang/".len()..], problem.message())
}

fn split_flags(text: &str) -> (AccessFlags, Vec<&str>) {
    let flag = |word| match word {
        "public" => Some(AccessFlags::PUBLIC),
        "protected" => Some(AccessFlags::PROTECTED),
        "private" => Some(AccessFlags::PRIVATE),
        "static" => Some(AccessFlags::STATIC),
        "final" => Some(AccessFlags::FINAL),
        "abstract" => Some(AccessFlags::ABSTRACT),
        "interface" => Some(AccessFlags::INTERFACE | AccessFlags::ABSTRACT),
        "polymorphic" => Some(AccessFlags::NATIVE | AccessFlags::VARARGS),
        _ => None,
    };
    let flags = text.split(' ').filter_map(flag).fold(AccessFlags::NONE, |all, flag| all | flag);
    (flags, text.split(' ').filter(|word| flag(word).is_none()).collect())
}

fn split_member(member: &str) -> (&str, &str) {
    member.split_once(':').unwrap_or_else(|| member.split_at(member.find('(').unwrap()))
}
