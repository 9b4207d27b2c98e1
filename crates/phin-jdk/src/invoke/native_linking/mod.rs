//! Links the call sites that javac emits without running their bootstrap methods, which would first have to start
//! all of `java.lang.invoke`.
//!
//! A program must not be able to tell. Each linker resolves the site's constants with the same code, and in the same
//! order, as the ordinary path, so loaders see the same requests and failures are the same errors. A site that is
//! irregular in any other way gives `None`; its real bootstrap method then runs, and finds those classes loaded.

mod assembler;
mod concat;
mod conversions;
mod lambda;
mod lambda_class;
mod record;
mod switch;
mod var_handle;

use phin_classfile::{ClassFile, Constant, CpIndex, DynamicRef, MemberKind, ReferenceKind};
use phin_vm::{ClassRef, JResult, MethodRef, Thread, Version, vm};

pub(super) use self::var_handle::link_access;
use super::types::Signature;

const LAMBDA_FACTORY: &str = "java/lang/invoke/LambdaMetafactory";
const CONCAT_FACTORY: &str = "java/lang/invoke/StringConcatFactory";
const SWITCHES: &str = "java/lang/runtime/SwitchBootstraps";

type Linker = fn(&mut Thread, &Site<'_>) -> JResult<Option<MethodRef>>;

macro_rules! call_site_bootstrap {
    ($parameters:literal) => {
        concat!(
            "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/invoke/MethodType;",
            $parameters,
            ")Ljava/lang/invoke/CallSite;"
        )
    };
}

/// The class, name and descriptor of each bootstrap method that has a linker here.
const LINKERS: [([&str; 3], Linker); 7] = [
    (
        [
            LAMBDA_FACTORY,
            "metafactory",
            call_site_bootstrap!(
                "Ljava/lang/invoke/MethodType;Ljava/lang/invoke/MethodHandle;Ljava/lang/invoke/MethodType;"
            ),
        ],
        lambda::link_plain,
    ),
    ([LAMBDA_FACTORY, "altMetafactory", call_site_bootstrap!("[Ljava/lang/Object;")], lambda::link_with_options),
    (
        [CONCAT_FACTORY, "makeConcatWithConstants", call_site_bootstrap!("Ljava/lang/String;[Ljava/lang/Object;")],
        concat::link_with_recipe,
    ),
    ([CONCAT_FACTORY, "makeConcat", call_site_bootstrap!("")], concat::link_plain),
    (
        [
            "java/lang/runtime/ObjectMethods",
            "bootstrap",
            "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/invoke/TypeDescriptor;\
             Ljava/lang/Class;Ljava/lang/String;[Ljava/lang/invoke/MethodHandle;)Ljava/lang/Object;",
        ],
        record::link,
    ),
    ([SWITCHES, "typeSwitch", call_site_bootstrap!("[Ljava/lang/Object;")], switch::link_on_type),
    ([SWITCHES, "enumSwitch", call_site_bootstrap!("[Ljava/lang/Object;")], switch::link_on_enum),
];

/// A call site whose bootstrap method and type are resolved, but not yet its static arguments.
struct Site<'a> {
    caller: ClassRef,
    version: Version,
    file: &'a ClassFile,
    name: &'a [u8],
    descriptor: &'a [u8],
    signature: Signature,
    arguments: Vec<CpIndex>,
}

impl<'a> Site<'a> {
    fn string(&self, index: CpIndex) -> Option<&'a [u8]> {
        if let Constant::String(text) = self.file.constant(index) { Some(text) } else { None }
    }

    fn is_handle(&self, index: CpIndex) -> bool {
        matches!(self.file.constant(index), Constant::MethodHandle { .. })
    }
}

/// Gives up on the site unless the value is there.
macro_rules! regular {
    ($value:expr) => {
        match $value {
            Some(value) => value,
            None => return Ok(None),
        }
    };
}

use regular;

/// Whether the linkers that depend on private parts of the library may run. That of lambdas does not.
fn is_enabled() -> bool {
    vm().options.switches.native_linking && crate::versions::ACCELERATED.apply()
}

pub(super) fn link(t: &mut Thread, version: Version, site: DynamicRef<'_>) -> JResult<Option<MethodRef>> {
    if !vm().options.switches.native_linking {
        return Ok(None);
    }
    let (caller, file) = (version.class(), version.file());
    let bootstrap = regular!(file.bootstrap_method(site.bootstrap));
    let Constant::MethodHandle { kind: ReferenceKind::InvokeStatic, member } = file.constant(bootstrap.method) else {
        return Ok(None);
    };
    let method = regular!(file.member_ref(member).filter(|method| method.kind == MemberKind::Method));
    let key = [method.class_name, method.name, method.descriptor];
    let (_, linker) = regular!(LINKERS.iter().find(|(known, _)| known.map(str::as_bytes) == key));
    regular!((method.class_name == LAMBDA_FACTORY.as_bytes() || is_enabled()).then_some(()));
    // A program's own loader may watch, or refuse, the request for the factory.
    if !caller.loader().is_boot() && !caller.loader().is_built_in() {
        t.resolve_class(version, method.class)?;
    }
    let DynamicRef { name, descriptor, .. } = site;
    let signature = Signature::resolve(t, caller, descriptor)?;
    linker(t, &Site { caller, version, file, name, descriptor, signature, arguments: bootstrap.arguments().collect() })
}
