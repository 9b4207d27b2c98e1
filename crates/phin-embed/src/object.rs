//! Objects and classes, and calling their methods. Every call is checked against the method's descriptor.

use std::rc::Rc;

use phin_classfile::descriptor::{self, Kind};
use phin_classfile::{MemberKey, mutf8};
use phin_vm::object::Strength;
use phin_vm::{ClassRef, Handle, JResult, KnownMethod, MethodRef, Obj, Thread, Value as Raw, vm};

use crate::{Error, Vm};

static TO_TEXT: KnownMethod = KnownMethod::new("java/lang/String", "valueOf", "(Ljava/lang/Object;)Ljava/lang/String;");

/// A reference, never null, that keeps its object alive.
#[derive(Clone)]
pub struct Object(Rc<Global>);

struct Global {
    vm: Vm,
    handle: Handle,
}

impl Drop for Global {
    fn drop(&mut self) {
        _ = self.vm.enter(|_| {
            vm().globals.delete(self.handle);
            Ok(())
        });
    }
}

#[derive(Clone)]
pub struct Class(pub(crate) Object);

/// An argument or a result. A `boolean`, `byte`, `char` or `short` is an `Int` within its range.
#[derive(Clone)]
pub enum Value {
    Void,
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Null,
    Object(Object),
}

impl From<Object> for Value {
    fn from(object: Object) -> Value {
        Value::Object(object)
    }
}

impl Object {
    pub(crate) fn new(vm: Vm, object: Obj<'_>) -> Object {
        Object(Rc::new(Global { vm, handle: phin_vm::vm().globals.create(object, Strength::Strong) }))
    }

    pub(crate) fn handle(&self) -> Handle {
        self.0.handle
    }

    pub(crate) fn vm(&self) -> Vm {
        self.0.vm
    }

    /// Calls a method of the object's class or of a superclass. A descriptor looks like `(ILjava/lang/String;)V`.
    pub fn call(&self, name: &str, descriptor: &str, arguments: &[Value]) -> Result<Value, Error> {
        let find = |t: &mut Thread| {
            let method = lookup(t.get(self.handle()).class(), name, descriptor);
            method.filter(|method| !method.flags().is_static() && !name.starts_with('<'))
        };
        let run = |t: &mut Thread, method, arguments: &[Raw]| {
            t.invoke_virtual(method, &[&[self.handle().into()], arguments].concat())
        };
        checked_call(self.vm(), [name, descriptor], arguments, find, run)
    }

    /// What `toString` returns.
    pub fn text(&self) -> Result<String, Error> {
        self.vm().enter(|t| {
            let text = TO_TEXT.call(t, &[self.handle().into()])?.object();
            Ok(t.get(text).non_null().map_or_else(|| "null".into(), Obj::to_rust_string))
        })
    }
}

impl Class {
    /// The `java.lang.Class`.
    pub fn object(&self) -> &Object {
        &self.0
    }

    /// Calls a static method, as [`Object::call`] does the others.
    pub fn call(&self, name: &str, descriptor: &str, arguments: &[Value]) -> Result<Value, Error> {
        let find = |t: &mut Thread| {
            let method = lookup(t.class_of_mirror(self.0.handle()), name, descriptor);
            method.filter(|method| method.flags().is_static() && !name.starts_with('<'))
        };
        let run = |t: &mut Thread, method: MethodRef, arguments: &[Raw]| {
            t.initialise(method.class())?;
            t.invoke(method, arguments)
        };
        checked_call(self.0.vm(), [name, descriptor], arguments, find, run)
    }

    /// Creates an instance with the constructor that has this descriptor.
    pub fn construct(&self, descriptor: &str, arguments: &[Value]) -> Result<Object, Error> {
        let find = |t: &mut Thread| {
            let class = t.class_of_mirror(self.0.handle());
            let can_create = phin_link::check_instantiable(class).is_ok() && class.name() != b"java/lang/Class";
            lookup(class, "<init>", descriptor).filter(|method| method.class() == class && can_create)
        };
        let run = |t: &mut Thread, method, arguments: &[Raw]| t.construct(method, arguments).map(Raw::from);
        match checked_call(self.0.vm(), ["<init>", descriptor], arguments, find, run)? {
            Value::Object(object) => Ok(object),
            _ => unreachable!("constructing gives an object"),
        }
    }
}

fn lookup(class: ClassRef, name: &str, descriptor: &str) -> Option<MethodRef> {
    let (name, descriptor) = (mutf8::from_str(name), mutf8::from_str(descriptor));
    let key = MemberKey::new(&name, &descriptor);
    let found = phin_link::lookup_method(class, &key).filter(|method| !method.is_signature_polymorphic());
    found.map(MethodRef::of)
}

fn checked_call(
    vm: Vm,
    [name, descriptor]: [&str; 2],
    arguments: &[Value],
    find: impl FnOnce(&mut Thread) -> Option<MethodRef>,
    run: impl FnOnce(&mut Thread, MethodRef, &[Raw]) -> JResult<Raw>,
) -> Result<Value, Error> {
    let misuse = |fault| Ok(Err(Error::Usage(format!("{name}{descriptor}: {fault}"))));
    vm.enter(|t| {
        let Some(method) = find(t) else { return misuse("there is no such method") };
        let parameters: Vec<_> = descriptor::parameters(method.descriptor()).collect();
        let converted = parameters.iter().zip(arguments).map(|(parameter, value)| convert(t, method, parameter, value));
        let converted: Option<Vec<_>> = converted.collect::<JResult<_>>()?;
        let Some(converted) = converted.filter(|_| parameters.len() == arguments.len()) else {
            return misuse("the arguments do not suit it");
        };
        Ok(Ok(match run(t, method, &converted)? {
            Raw::Void => Value::Void,
            Raw::Int(value) => Value::Int(value),
            Raw::Long(value) => Value::Long(value),
            Raw::Float(value) => Value::Float(value),
            Raw::Double(value) => Value::Double(value),
            Raw::Object(object) => {
                t.get(object).non_null().map_or(Value::Null, |object| Object::new(vm, object).into())
            }
        }))
    })?
}

/// `None` if the value is not of the parameter's type.
fn convert(t: &mut Thread, method: MethodRef, parameter: &[u8], value: &Value) -> JResult<Option<Raw>> {
    Ok(match (Kind::of(parameter), value) {
        (Kind::Int, &Value::Int(value))
        | (Kind::Boolean, &Value::Int(value @ 0..=1))
        | (Kind::Byte, &Value::Int(value @ -0x80..=0x7f))
        | (Kind::Short, &Value::Int(value @ -0x8000..=0x7fff))
        | (Kind::Char, &Value::Int(value @ 0..=0xffff)) => Some(value.into()),
        (Kind::Long, &Value::Long(value)) => Some(value.into()),
        (Kind::Float, &Value::Float(value)) => Some(value.into()),
        (Kind::Double, &Value::Double(value)) => Some(value.into()),
        (Kind::Reference, Value::Null) => Some(Handle::NULL.into()),
        (Kind::Reference, Value::Object(object)) => {
            let wanted = t.load_type(method.class(), parameter)?;
            t.get(object.handle()).is_instance_of(wanted).then(|| object.handle().into())
        }
        _ => None,
    })
}
