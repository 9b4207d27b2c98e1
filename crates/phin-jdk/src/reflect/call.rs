//! `Method.invoke` and `Constructor.newInstance`. Java code has already checked access.

use phin_classfile::descriptor::Kind;
use phin_vm::execution::NativeTable;
use phin_vm::versions::quoted_method;
use phin_vm::{Handle, JResult, KnownMethod, Thread, Thrown, Value, errors, natives};
use smallvec::SmallVec;

use super::members::parameter_types;
use super::widening::{throw_mismatch, unbox, widen};
use super::{export, method_of, require};

const INVOCATION_TARGET: &str = "java/lang/reflect/InvocationTargetException";
static WRAP: KnownMethod = KnownMethod::new(INVOCATION_TARGET, "<init>", "(Ljava/lang/Throwable;)V");

pub(super) static METHOD_NATIVES: NativeTable = natives! { "jdk/internal/reflect/NativeMethodAccessorImpl";
    entry "invoke0" "(Ljava/lang/reflect/Method;Ljava/lang/Object;[Ljava/lang/Object;)Ljava/lang/Object;" => invoke;
};

pub(super) static CONSTRUCTOR_NATIVES: NativeTable = natives! { "jdk/internal/reflect/NativeConstructorAccessorImpl";
    entry "newInstance0" "(Ljava/lang/reflect/Constructor;[Ljava/lang/Object;)Ljava/lang/Object;" => construct;
};

export! {
    JVM_InvokeMethod(method: Handle, receiver: Handle, arguments: Handle) -> Handle = invoke;
    JVM_NewInstanceFromConstructor(constructor: Handle, arguments: Handle) -> Handle = construct;
}

fn wrap(t: &mut Thread, thrown: Thrown) -> Thrown {
    let target = t.catch(thrown);
    t.throw_made(INVOCATION_TARGET, |t| WRAP.construct(t, &[target.into()]))
}

/// The receiver, if any, and then the elements of `arguments` as the parameters' types.
fn convert(
    t: &mut Thread,
    executable: Handle,
    receiver: Option<Handle>,
    arguments: Handle,
) -> JResult<SmallVec<[Value; 8]>> {
    let count = t.get(arguments).non_null().map_or(0, |array| array.length());
    if count != parameter_types(t.get(executable)).length() {
        return Err(t.throw(errors::ILLEGAL_ARGUMENT, "wrong number of arguments"));
    }
    let mut values: SmallVec<_> = receiver.into_iter().map(Value::from).collect();
    for index in 0..count {
        let class = parameter_types(t.get(executable)).element(index).mirrored_class();
        let argument = t.handle(t.get(arguments).element(index));
        values.push(match class.kind() {
            Kind::Reference if argument.is_null() || t.get(argument).is_instance_of(class) => argument.into(),
            Kind::Reference => return Err(throw_mismatch(t)),
            primitive => unbox(t, argument).and_then(|value| widen(t, value, primitive))?,
        });
    }
    Ok(values)
}

fn invoke(t: &mut Thread, reflected: Handle, receiver: Handle, arguments: Handle) -> JResult<Handle> {
    let method = method_of(t.get(reflected));
    t.initialise(method.class())?;
    let receiver = if method.flags().is_static() { None } else { Some(require(t, receiver)?) };
    if receiver.is_some_and(|receiver| !t.get(receiver).is_instance_of(method.class())) {
        return Err(t.throw(errors::ILLEGAL_ARGUMENT, "object is not an instance of declaring class"));
    }
    if let Some(class) = receiver.map(|receiver| t.get(receiver).class())
        && method.flags().is_abstract()
        && !method.class().is_interface()
        && method.select(class).is_err()
    {
        // HotSpot words this differently from the error of a call instruction.
        let missing = quoted_method(class.name(), method.name(), method.descriptor());
        let thrown = t.throw(errors::ABSTRACT_METHOD, missing);
        return Err(wrap(t, thrown));
    }
    let values = convert(t, reflected, receiver, arguments)?;
    let result = t.invoke_virtual(method, &values).map_err(|thrown| wrap(t, thrown))?;
    t.boxed(method.result(), result)
}

fn construct(t: &mut Thread, reflected: Handle, arguments: Handle) -> JResult<Handle> {
    let constructor = method_of(t.get(reflected));
    let class = constructor.class();
    t.initialise(class)?;
    if !class.is_instantiable() {
        return Err(t.throw(errors::INSTANTIATION, class.external_name()));
    }
    if class.name() == b"java/lang/Class" {
        return Err(t.throw("java/lang/IllegalAccessException", class.external_name()));
    }
    let object = t.new_instance(class)?;
    let values = convert(t, reflected, Some(object), arguments)?;
    t.invoke(constructor, &values).map(|_| object).map_err(|thrown| wrap(t, thrown))
}
