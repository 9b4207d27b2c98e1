//! Seeded classes named `Sample`: valid ones that use every attribute, and ones with a few faults.

use fastrand::Rng;
use phin_classfile::bytecode::opcode::*;
use phin_classfile::writer::{ClassWriter, CodeBuilder, words};
use phin_classfile::{AccessFlags as F, MemberKind, ReferenceKind};

const NAMES: &[&str] = &[
    "",
    "a",
    "1a",
    "a1",
    "a-b",
    "a.b",
    "a;",
    "a[",
    "a/b",
    "/a",
    "a/",
    "a//b",
    "a/1",
    "/",
    "<a>",
    "a>",
    "<init>",
    "<clinit>",
    "é",
    "€",
    "a\u{300}",
    "\u{300}",
    "a×",
    "a\x01",
    "a\0",
    "\u{10400}",
    "[I",
    "[V",
    "[La;",
    "[L;",
    "La;",
    "(",
    "count",
    "run",
    "java/lang/Object",
];
const DESCRIPTORS: &[&str] = &[
    "",
    "I",
    "J",
    "V",
    "II",
    "[",
    "[V",
    "[[D",
    "La;",
    "L;",
    "La",
    "La.b;",
    "La/;",
    "L/a;",
    "La//b;",
    "La-b;",
    "La;;",
    "L[a;",
    "L1;",
    "(",
    "()",
    "()V",
    "()I",
    "()VV",
    "(I)V",
    "(V)V",
    "(J)J",
    "()[V",
    "(La;)La;",
    "(L;)V",
    "()L;",
    "(La)V;)V",
    "()La.b;",
    "Ljava/lang/String;",
];
const ATTRIBUTES: &[&str] = &[
    "AnnotationDefault",
    "BootstrapMethods",
    "Code",
    "ConstantValue",
    "Deprecated",
    "EnclosingMethod",
    "Exceptions",
    "InnerClasses",
    "LineNumberTable",
    "LocalVariableTable",
    "LocalVariableTypeTable",
    "MethodParameters",
    "Module",
    "NestHost",
    "NestMembers",
    "PermittedSubclasses",
    "Record",
    "RuntimeInvisibleAnnotations",
    "RuntimeInvisibleParameterAnnotations",
    "RuntimeInvisibleTypeAnnotations",
    "RuntimeVisibleAnnotations",
    "RuntimeVisibleParameterAnnotations",
    "RuntimeVisibleTypeAnnotations",
    "Signature",
    "SourceDebugExtension",
    "SourceFile",
    "StackMapTable",
    "Synthetic",
];

/// One final parameter without a name.
pub const METHOD_PARAMETERS: [u8; 5] = [1, 0, 0, 0, 0x10];

type Attributes = Vec<(&'static str, Vec<u8>)>;

/// Every choice in the class passes through here, and now and then comes out wrong.
struct Sampler {
    rng: Rng,
    /// One choice in this many is wrong; zero for none.
    rarity: u32,
}

impl Sampler {
    fn errs(&mut self) -> bool {
        self.rarity != 0 && self.rng.u32(..self.rarity) == 0
    }

    fn pick<T: Copy>(&mut self, right: T, wrong: &[T]) -> T {
        if self.errs() { wrong[self.rng.usize(..wrong.len())] } else { right }
    }

    fn name(&mut self, right: &str) -> Vec<u8> {
        phin_classfile::mutf8::from_str(self.pick(right, NAMES)).into_owned()
    }

    fn descriptor(&mut self, right: &str) -> String {
        match self.errs().then(|| self.rng.u8(..12)) {
            None => right.into(),
            Some(0) => "[".repeat(self.rng.usize(255..257)) + "I",
            Some(1) => format!("({})V", "I".repeat(self.rng.usize(254..257))),
            Some(_) => DESCRIPTORS[self.rng.usize(..DESCRIPTORS.len())].into(),
        }
    }

    fn flags(&mut self, right: F) -> F {
        let flips = if self.errs() { self.rng.u8(1..4) } else { 0 };
        F((0..flips).fold(right.0, |bits, _| bits ^ 1 << self.rng.u8(..16)))
    }

    fn words(&mut self, right: &[u16]) -> Vec<u8> {
        let mut values = right.to_vec();
        if self.errs() {
            let other = right[self.rng.usize(..right.len())];
            values[self.rng.usize(..right.len())] =
                [0, other, self.rng.u16(..8), self.rng.u16(..90)][self.rng.usize(..4)];
        }
        words(values)
    }

    /// A count and its rows, one of which may come twice.
    fn table<const N: usize>(&mut self, rows: &[[u16; N]]) -> Vec<u8> {
        let mut rows = rows.to_vec();
        if self.errs() {
            rows.push(rows[0]);
        }
        self.words(&[&[rows.len() as u16], rows.as_flattened()].concat())
    }

    fn attributes(&mut self, mut attributes: Attributes) -> Attributes {
        if self.errs() {
            let (index, stray) = (self.rng.usize(..attributes.len()), ATTRIBUTES[self.rng.usize(..ATTRIBUTES.len())]);
            match self.rng.u8(..6) {
                0 => attributes.push(attributes[index].clone()),
                1 => attributes[index].0 = stray,
                2 => attributes[index].1.push(0),
                3 => attributes[index].1.clear(),
                4 => attributes.extend(vec![(stray, vec![0; self.rng.usize(..3)]); 2]),
                _ => self.rng.shuffle(&mut attributes),
            }
        }
        attributes
    }

    /// `@Marked({@Marked}) @Stable` and a signature, which every kind of owner can have.
    fn shared_attributes(&mut self, class: &mut ClassWriter) -> Attributes {
        let [marked, value, stable, signature] =
            ["LMarked;", "value", "LStable;", "TT;"].map(|text| class.pool.utf8(text).0);
        let nested = [words([2, marked, 1, value]), b"[\0\x01@".into(), words([marked, 0, stable, 0])].concat();
        vec![("RuntimeVisibleAnnotations", nested), ("Signature", self.words(&[signature])), ("Deprecated", vec![])]
    }

    fn constants(&mut self, class: &mut ClassWriter) {
        use {MemberKind::*, ReferenceKind::*};
        let (pool, major) = (&mut class.pool, class.version.major);
        pool.long(1 << 40);
        pool.double(0.5);
        pool.class(self.name("[[Ljava/lang/String;"));
        let members = [
            (Field, GetField, "count", "I"),
            (Method, NewInvokeSpecial, "<init>", "()V"),
            (InterfaceMethod, InvokeInterface, "run", "()V"),
            (Method, InvokeStatic, "boot", "()La;"),
        ];
        for (kind, behaviour, name, descriptor) in members {
            let kind = self.pick(kind, &[Field, Method, InterfaceMethod]);
            let member = pool.member_ref(kind, "a/B", self.name(name), self.descriptor(descriptor));
            if major >= 51 {
                let wrong = [PutStatic, InvokeVirtual, InvokeSpecial, NewInvokeSpecial, InvokeInterface];
                let handle = pool.method_handle(self.pick(behaviour, &wrong), member);
                if behaviour == InvokeStatic {
                    let arguments = [pool.method_type(self.descriptor("(J)V")), self.pick(handle, &[member])];
                    let bootstrap = pool.bootstrap_method(handle, &arguments);
                    let site = pool.name_and_type(self.name("site"), self.descriptor("()I"));
                    pool.invoke_dynamic(self.pick(bootstrap, &[1]), site);
                }
            }
        }
        if major >= 55 {
            let constant = pool.name_and_type("constant", self.descriptor("J"));
            pool.dynamic(0, constant);
        }
    }

    fn code(&mut self, class: &mut ClassWriter) -> CodeBuilder {
        let mut code = CodeBuilder::new(2, self.pick(4, &[0, 2, 3]));
        let [start, end] = [code.label(), code.label()];
        code.bind(start).op(ALOAD_1).op(ARRAYLENGTH).switch(&[(1, end)], start).bind(end).op(RETURN);
        code.handler(start, self.pick(end, &[start]), end, Some(class.pool.class("java/lang/Error")));
        let (name, descriptor) = (class.pool.utf8(self.name("items")).0, class.pool.utf8(self.descriptor("[I")).0);
        let variables = [[0, 21, name, descriptor, 1], [1, 2, name, class.pool.utf8("J").0, 2]];
        let attributes = vec![
            ("LineNumberTable", self.table(&[[0, 10], [20, 12]])),
            ("LocalVariableTable", self.table(&variables)),
            ("LocalVariableTypeTable", self.table(&variables[..1])),
            ("StackMapTable", words([0])),
        ];
        for (name, body) in self.attributes(attributes) {
            code.attribute(name, body);
        }
        code
    }

    fn members(&mut self, class: &mut ClassWriter, is_interface: bool) {
        for (name, descriptor, value) in
            [("count", "I", class.pool.integer(7)), ("text", "Ljava/lang/String;", class.pool.string("é"))]
        {
            let mut attributes = self.shared_attributes(class);
            attributes.push(("ConstantValue", self.words(&[value.0])));
            let mut field =
                class.field(self.flags(F::PUBLIC | F::STATIC | F::FINAL), self.name(name), self.descriptor(descriptor));
            for (name, body) in self.attributes(attributes) {
                field.attribute(name, body);
            }
        }
        let concrete = if is_interface { F::PUBLIC | F::ABSTRACT } else { F::PUBLIC };
        let methods = [
            (F::STATIC, "<clinit>", "()V"),
            (concrete, if is_interface { "make" } else { "<init>" }, "()V"),
            (if class.version.major >= 52 { F::PUBLIC } else { concrete }, "run", "([IJ)V"),
            (F::PUBLIC | F::ABSTRACT, "later", "()V"),
        ];
        for (flags, name, descriptor) in methods {
            let flags = self.flags(flags);
            let needs_code = !flags.intersects(F::ABSTRACT | F::NATIVE);
            let code = self.pick(needs_code, &[!needs_code]).then(|| self.code(class));
            let mut attributes = self.shared_attributes(class);
            attributes.push(("Exceptions", self.table(&[[class.pool.class("java/io/IOException").0]])));
            attributes.push(("MethodParameters", METHOD_PARAMETERS.into()));
            let mut method = class.method(flags, self.name(name), self.descriptor(descriptor));
            if let Some(code) = code {
                method.code(code);
            }
            for (name, body) in self.attributes(attributes) {
                method.attribute(name, body);
            }
        }
    }

    fn class(&mut self, major: u16, is_interface: bool) -> Vec<u8> {
        let flags = self.flags(F::PUBLIC | F::ABSTRACT | if is_interface { F::INTERFACE } else { F::SUPER });
        let super_name = self.pick("java/lang/Object", &["[I", "java/lang/Number"]);
        let mut class = ClassWriter::new(flags, self.name("Sample"), super_name);
        class.version.major = self.pick(major, &[44, 50, 54, 62]);
        class.version.minor = self.pick(0, &[2, 3, 0xffff]);
        class
            .interface("java/lang/Cloneable")
            .interface(self.pick("java/io/Serializable", &["java/lang/Cloneable", "[I"]));
        self.constants(&mut class);
        self.members(&mut class, is_interface);

        let mut attributes = self.shared_attributes(&mut class);
        let [this, inner, deep] = ["Sample", "Sample$A", "Sample$A$B"].map(|name| class.pool.class(name).0);
        let [file, name, descriptor, signature] =
            ["Sample.java", "A", "I", "Signature"].map(|text| class.pool.utf8(text).0);
        let nested = [[inner, self.pick(this, &[deep]), name, self.flags(F::STATIC).0], [deep, inner, 0, 0]];
        attributes.extend([
            ("SourceFile", self.words(&[file])),
            ("SourceDebugExtension", b"SMAP".into()),
            ("InnerClasses", self.table(&nested)),
            ("EnclosingMethod", self.words(&[inner, 0])),
            ("PermittedSubclasses", self.table(&[[inner]])),
            ("Record", self.table(&[[name, descriptor, 1, signature, 0, 2, name]])),
            if is_interface {
                ("NestHost", self.words(&[inner]))
            } else {
                ("NestMembers", self.table(&[[inner], [deep]]))
            },
        ]);
        for (name, body) in self.attributes(attributes) {
            class.attribute(name, body);
        }
        class.finish().unwrap()
    }
}

pub fn valid(major: u16, is_interface: bool) -> Vec<u8> {
    Sampler { rng: Rng::with_seed(0), rarity: 0 }.class(major, is_interface)
}

/// A class with wrong choices in it, or else a valid one with damaged bytes.
pub fn faulty(seed: u64) -> Vec<u8> {
    let mut rng = Rng::with_seed(seed);
    let (major, is_interface) = (rng.u16(45..=61), rng.bool());
    if rng.u8(..3) > 0 {
        return Sampler { rng, rarity: 70 }.class(major, is_interface);
    }
    let mut bytes = valid(major, is_interface);
    for _ in 0..rng.u8(1..3) {
        let at = rng.usize(..bytes.len());
        match rng.u8(..12) {
            0 => bytes.truncate(at + 1),
            1 => bytes.insert(at, rng.u8(..)),
            2..6 => bytes[at] = rng.u8(..21),
            6..9 => bytes[at] ^= 1 << rng.u8(..8),
            _ => bytes[at] = rng.u8(..),
        }
    }
    bytes
}
