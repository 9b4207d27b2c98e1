//! The native methods that every loader passes through for each class, without the way round through JNI. An odd name,
//! or a wrong argument, still goes that way, so that the JDK's own code refuses it.

use phin_vm::execution::{Arguments, FromWord, IntoWord, Native, NativeTable};
use phin_vm::loading::{Definition, Source};
use phin_vm::{ClassRef, Handle, JResult, KnownMethod, LoaderRef, Thread};

use super::Name;
use crate::{jni, reflect};

/// Makes a table of functions that give `None`, before anything may collect, to have JNI called instead.
macro_rules! before_jni {
    ($class:literal; $($name:literal $descriptor:literal => $function:ident;)*) => {
        NativeTable { class: $class, methods: &[$(($name, $descriptor, Native::Entry(|t, arguments| {
            static METHOD: KnownMethod = KnownMethod::new($class, $name, $descriptor);
            match $function(t, arguments) {
                Some(result) => result.map(|class| class.map_or(Handle::NULL, |class| t.mirror(class)).into_word(t)),
                None => METHOD.resolve(t).and_then(|method| jni::call_native(t, method, arguments)),
            }
        }))),*] }
    };
}

pub(super) static CLASS: NativeTable = before_jni! { "java/lang/Class";
    "forName0" "(Ljava/lang/String;ZLjava/lang/ClassLoader;Ljava/lang/Class;)Ljava/lang/Class;" => for_name;
};

pub(super) static CLASS_LOADER: NativeTable = before_jni! { "java/lang/ClassLoader";
    "findBootstrapClass" "(Ljava/lang/String;)Ljava/lang/Class;" => find_boot_class;
    "defineClass1"
        "(Ljava/lang/ClassLoader;Ljava/lang/String;[BIILjava/security/ProtectionDomain;Ljava/lang/String;)Ljava/lang/Class;"
        => define;
    // JDK 8's loader is the receiver, so the arguments are the same.
    "defineClass1" "(Ljava/lang/String;[BIILjava/security/ProtectionDomain;Ljava/lang/String;)Ljava/lang/Class;" => define;
};

type Answer = Option<JResult<Option<ClassRef>>>;

fn argument<T: FromWord>(t: &Thread, arguments: &Arguments<'_>, index: usize) -> T {
    T::from_word(t, arguments.word(index))
}

/// The internal form of a dotted name, if all its parts are ASCII identifiers.
fn ordinary_name(t: &Thread, dotted: Handle) -> Option<Name> {
    let mut name = super::latin1(t.get(dotted).non_null()?)?;
    let mut part_is_empty = true;
    for byte in &mut name {
        match *byte {
            b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' => part_is_empty = false,
            b'0'..=b'9' if !part_is_empty => {}
            b'.' if !part_is_empty => (*byte, part_is_empty) = (b'/', true),
            _ => return None,
        }
    }
    (!part_is_empty).then_some(name)
}

fn for_name(t: &mut Thread, arguments: &Arguments<'_>) -> Answer {
    let [name, loader, caller] = [0, 2, 3].map(|index| argument(t, arguments, index));
    let (name, initialise) = (ordinary_name(t, name)?, argument(t, arguments, 1));
    Some(reflect::class_for_name(t, &name, initialise, loader, caller).map(Some))
}

fn find_boot_class(t: &mut Thread, arguments: &Arguments<'_>) -> Answer {
    // Before JDK 17 there is a receiver too.
    let name = ordinary_name(t, argument(t, arguments, arguments.count() - 1))?;
    Some(t.find_class(LoaderRef::boot(), &name))
}

fn define(t: &mut Thread, arguments: &Arguments<'_>) -> Answer {
    let [loader, name, bytes, protection_domain, source]: [Handle; 5] =
        [0, 1, 2, 5, 6].map(|index| argument(t, arguments, index));
    let [start, length] = [3, 4].map(|index| usize::try_from(argument::<i32>(t, arguments, index)).ok());
    let name = ordinary_name(t, name)?;
    let bytes = t.get(bytes).non_null()?.elements::<u8>().get(start?..start? + length?)?.to_vec().into();
    let stated = source.non_null().map(|source| t.get(source).to_mutf8());
    let (loader, source) = (LoaderRef::of(t.get(loader)), stated.as_deref().map_or(Source::Unknown, Source::Stated));
    let definition = Definition { loader, name: Some(&name), bytes, protection_domain, source, hidden: None };
    Some(t.define_class(definition).map(Some))
}
