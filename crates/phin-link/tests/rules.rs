//! Each rule of linking on a small hierarchy. The expected messages are HotSpot 17's.

mod support;

use phin_classfile::MemberKey;
use phin_classfile::bytecode::{FieldOp, InvokeKind};
use phin_link::{
    Class, Dispatch, Extent, LoaderConstraints, Member, Storage, Violation, check_class_access, check_supertypes,
    constrain_overrides, constrained_overrides, interfaces_to_initialise, lay_out, lookup_field, select,
};
use support::{APP, Home, OTHER, TestClass, World, describe};

/// The declaring class, or the error.
fn outcome(result: Result<Member<TestClass>, String>) -> String {
    result.map_or_else(|error| error, |member| format!("{:?}", member.class))
}

/// What a call of `target` runs on a `receiver`, from within the class that it names.
fn dispatch(world: &mut World, receiver: &str, target: &str) -> String {
    let named = target.split_once('.').unwrap().0;
    let (kind, dispatch) = match world.class(named).flags().is_interface() {
        true => (InvokeKind::Interface, Dispatch::Interface),
        false => (InvokeKind::Virtual, Dispatch::Virtual),
    };
    let resolved = world.call(named, kind, target);
    outcome(resolved.and_then(|method| select(world.class(receiver), method, dispatch).map_err(|p| describe(&p))))
}

#[test]
fn supertypes_must_be_open_and_accessible() {
    let mut world =
        World::of("public final F\n public S permits Yes\n abstract p/Hidden\n public A; public final m()V");
    let mut define = |text| check_supertypes(world.define(APP, text)).map_or_else(|p| describe(&p), |()| "ok".into());
    assert_eq!(define("X extends F"), "IncompatibleClassChangeError: class X cannot inherit from final class F");
    assert_eq!(define("Yes extends S"), "ok");
    assert_eq!(define("No extends S"), "IncompatibleClassChangeError: class No cannot inherit from sealed class S");
    assert_eq!(
        define("X extends p/Hidden"),
        "IllegalAccessError: class X cannot access its abstract superclass p.Hidden \
         (X and p.Hidden are in unnamed module of loader 'app')"
    );
    assert_eq!(define("X extends A; m()V"), "IncompatibleClassChangeError: class X overrides final method A.m()V");
    assert_eq!(define("X extends A; private m()V"), "ok");
}

#[test]
fn modules_must_read_and_export() {
    let mut world = World::of("public Main");
    let module = Home { loader: "app", module: Some("m") };
    let (open, closed) = (world.define(module, "public api/A"), world.define(module, "public inner/B"));
    let main = world.class("Main");
    assert!(check_class_access(main, open).is_ok() && check_class_access(open, closed).is_ok());
    assert_eq!(
        check_class_access(main, closed).unwrap_err().message(),
        "class Main (in unnamed module @0x1234) cannot access class inner.B (in module m) because module m does not \
         export inner to unnamed module @0x1234"
    );
    assert!(check_class_access(open, main).unwrap_err().message().ends_with("m does not read unnamed module @0x1234"));
}

#[test]
fn fields_are_found_in_interfaces_before_superclasses() {
    let mut world = World::of(
        "public A; public static f:I; public static g:I; public final h:I
         public interface Deep; public static final f:I
         public interface I implements Deep
         public interface J; public static final f:I
         public B extends A implements I,J",
    );
    let mut access = |caller, op, target| outcome(world.access(caller, op, target));
    assert_eq!(access("B", FieldOp::GetStatic, "B.f:I"), "Deep");
    assert_eq!(access("B", FieldOp::GetStatic, "B.g:I"), "A");
    assert_eq!(access("B", FieldOp::GetStatic, "B.g:J"), "NoSuchFieldError: g");
    assert_eq!(access("B", FieldOp::GetField, "B.g:I"), "IncompatibleClassChangeError: Expected non-static field B.g");
    assert!(access("B", FieldOp::PutField, "A.h:I").contains("final field A.h attempted from a different class (B)"));
    assert!(access("A", FieldOp::PutField, "A.h:I").ends_with("method (run) than the initializer method <init> "));
}

#[test]
fn methods_resolve_by_the_kind_of_call() {
    let mut world = World::of(
        "public interface I; public static s()V
         public A implements I; public <init>(I)V; public static t()V
         public B extends A
         public java/lang/invoke/MethodHandle; public polymorphic invoke([Ljava/lang/Object;)V",
    );
    let mut call = |kind, target| outcome(world.call("B", kind, target));
    assert_eq!(call(InvokeKind::Static, "B.t()V"), "A");
    assert_eq!(call(InvokeKind::Static, "A.s()V"), "NoSuchMethodError: 'void A.s()'");
    assert_eq!(call(InvokeKind::Interface, "I.hashCode()I"), "java/lang/Object");
    assert_eq!(call(InvokeKind::Interface, "I.clone()V"), "NoSuchMethodError: 'void I.clone()'");
    assert_eq!(call(InvokeKind::Special, "B.<init>(I)V"), "NoSuchMethodError: B: method 'void <init>(int)' not found");
    assert!(call(InvokeKind::Virtual, "B.t()V").ends_with("Expecting non-static method 'void A.t()'"));
    assert!(call(InvokeKind::Virtual, "I.s()V").ends_with("Found interface I, but class was expected"));
    assert_eq!(call(InvokeKind::Virtual, "java/lang/invoke/MethodHandle.invoke(IJ)D"), "java/lang/invoke/MethodHandle");
}

#[test]
fn protected_and_private_members() {
    let mut world = World::of(
        "public p/A members p/Mate; protected m()V; private static own()V
         public p/Mate host p/A
         public p/Impostor host p/A
         public Sibling extends p/A
         public Main extends p/A",
    );
    let mut call = |caller, kind, target| outcome(world.call(caller, kind, target));
    assert_eq!(call("Main", InvokeKind::Virtual, "Main.m()V"), "p/A");
    assert!(call("Main", InvokeKind::Virtual, "Sibling.m()V").contains("access protected method 'void p.A.m()'"));
    assert_eq!(call("p/Mate", InvokeKind::Static, "p/A.own()V"), "p/A");
    assert_eq!(
        call("p/Impostor", InvokeKind::Static, "p/A.own()V"),
        "IllegalAccessError: class p.Impostor tried to access private method 'void p.A.own()' (p.Impostor and p.A are \
         in unnamed module of loader 'app'), (Type p.Impostor (loader: 'app') is not a nest member of type p.A \
         (loader: 'app'): current type is not listed as a nest member)"
    );
}

#[test]
fn package_private_methods_are_overridden_transitively() {
    let mut world = World::of(
        "public p/A; m()V
         public q/Foreign extends p/A; public m()V
         public p/Back extends q/Foreign; m()V
         public p/Wide extends p/A; public m()V
         public q/Through extends p/Wide; public m()V",
    );
    world.define(OTHER, "public p/Elsewhere extends p/A; m()V");
    for (receiver, selected) in
        [("q/Foreign", "p/A"), ("p/Back", "p/Back"), ("q/Through", "q/Through"), ("p/Elsewhere", "p/A")]
    {
        assert_eq!(dispatch(&mut world, receiver, "p/A.m()V"), selected);
    }
}

#[test]
fn default_methods() {
    let mut world = World::of(
        "public interface I; public m()V
         public interface J implements I; public m()V
         public interface K; public m()V
         public interface Again implements I; public abstract m()V
         public Specific implements J,I
         public Torn implements J,K
         public Bare implements Again
         public Shy implements I; m()V",
    );
    assert_eq!(dispatch(&mut world, "Specific", "I.m()V"), "J");
    assert_eq!(
        dispatch(&mut world, "Torn", "Torn.m()V"),
        "IncompatibleClassChangeError: Conflicting default methods: J.m K.m"
    );
    assert_eq!(dispatch(&mut world, "Bare", "Bare.m()V"), "AbstractMethodError: Method Bare.m()V is abstract");
    assert_eq!(
        dispatch(&mut world, "Bare", "I.m()V"),
        "AbstractMethodError: Receiver class Bare does not define or inherit an implementation of the resolved \
         method 'void m()' of interface I."
    );
    assert_eq!(dispatch(&mut world, "Shy", "I.m()V"), "IllegalAccessError: 'void Shy.m()'");
    assert!(dispatch(&mut world, "Shy", "K.m()V").ends_with("Class Shy does not implement the requested interface K"));
    assert_eq!(format!("{:?}", interfaces_to_initialise(world.class("Torn")).collect::<Vec<_>>()), "[I, J, K]");
    assert_eq!(interfaces_to_initialise(world.class("J")).count(), 0);
}

#[test]
fn invokespecial_starts_at_the_direct_superclass() {
    let mut world = World::of(
        "public interface I; public d()V
         public interface J implements I
         public A; public m()V; public n()V
         public abstract B extends A; public m()V; public abstract n()V
         public Main extends B implements J; public m()V",
    );
    let mut call = |target| outcome(world.call("Main", InvokeKind::Special, target));
    assert_eq!([call("A.m()V"), call("Main.m()V"), call("J.d()V")], ["B", "Main", "I"]);
    assert_eq!(call("A.n()V"), "AbstractMethodError: 'void A.n()'");
    assert!(call("I.d()V").ends_with("'void I.d()', is in an indirect superinterface of Main"));
}

/// There are 2^200 paths to the top, so only a walk that visits each interface once ever ends.
#[test]
fn stacked_diamonds_are_walked_once() {
    let mut world = World::of("public interface L0; public static final f:I; public m()V\n public interface R0");
    for level in 1..=200 {
        for side in ["L", "R"] {
            world.define(APP, &format!("public interface {side}{level} implements R{0},L{0}", level - 1));
        }
    }
    let class = world.define(APP, "public C implements L200");
    assert_eq!(lookup_field(class, &MemberKey::new(b"f", b"I")).unwrap().class, world.class("L0"));
    assert_eq!(dispatch(&mut world, "C", "C.m()V"), "L0");
    assert_eq!(interfaces_to_initialise(class).count(), 1);
}

#[test]
fn loaders_must_agree_on_descriptors() {
    let mut world = World::of("public T\n public A; public m([LT;)V; public s(Ljava/lang/String;)V");
    let agreeing = world.define(OTHER, "public B extends A; public m([LT;)V; public s(Ljava/lang/String;)V");
    assert_eq!(constrained_overrides(agreeing).len(), 1);
    world.define(OTHER, "public T");
    assert_eq!(
        constrain_overrides(&mut world, agreeing).unwrap_err(),
        "LinkageError: loader constraint violation for class B: when selecting overriding method 'void B.m(T[])' the \
         class loader 'other' of the selected method's type B, and the class loader 'app' for its super type A have \
         different Class objects for the type [LT; used in the signature (B is in unnamed module of loader 'other'; \
         A is in unnamed module of loader 'app')"
    );
    assert!(world.call("B", InvokeKind::Virtual, "A.m([LT;)V").unwrap_err().contains("when resolving method"));
}

#[test]
fn constraints_are_transitive_until_purged() {
    let mut table = LoaderConstraints::<u8, char>::default();
    assert!(table.add(b"T", (1, None), (2, None)) && table.add(b"T", (2, None), (3, None)));
    assert_eq!(table.check_load(b"T", 1, 'a'), Ok(()));
    assert_eq!(table.check_load(b"T", 3, 'b'), Err(Violation { expected: 'a' }));
    assert_eq!(table.check_load(b"T", 4, 'b'), Ok(()));
    assert!(!table.add(b"T", (3, None), (4, Some('b'))));
    table.purge(|loader| loader == 1, |class| class == 'a');
    assert!(table.is_empty());
}

#[test]
fn random_layouts_are_aligned_disjoint_and_tight() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut world = World::of("");
    for _ in 0..200 {
        let (mut extent, mut used) = (Extent::HEADER, vec![true; 8]);
        for _ in 0..4 {
            let field = |index| {
                let storage = if random.bool() { "" } else { "static " };
                format!("; {storage}f{index}:{}", random.choice(["Z", "S", "I", "J", "[I"]).unwrap())
            };
            let class = world.define(APP, &format!("C{}", (0..6).map(field).collect::<String>()));
            let file = class.file().unwrap();
            let layout = lay_out(file, extent, &[], 100);
            extent = layout.instance;
            used.resize(extent.size() as usize, false);
            let (mut statics, mut references) = (vec![false; layout.static_end as usize], [vec![], vec![]]);
            statics[..100].fill(true);
            for (field, &offset) in file.fields().zip(&layout.offsets) {
                let (storage, is_static) = (Storage::of(field.kind()), field.flags().is_static());
                assert_eq!(offset % storage.size(), 0);
                let bytes = &mut if is_static { &mut statics } else { &mut used }[offset as usize..];
                assert!(bytes[..storage.size() as usize].iter_mut().all(|byte| !std::mem::replace(byte, true)));
                references[usize::from(is_static)].extend((storage == Storage::Reference).then_some(offset));
            }
            assert!(used.iter().filter(|&&is_used| !is_used).count() < 8);
            let offsets = |run: &phin_link::References| (run.offset..).step_by(4).take(run.count as usize);
            assert_eq!(layout.references.iter().flat_map(offsets).collect::<Vec<_>>(), references[0]);
            assert_eq!(offsets(&layout.static_references).collect::<Vec<_>>(), references[1]);
        }
    }
}
