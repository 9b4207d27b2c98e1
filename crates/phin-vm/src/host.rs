//! What the VM needs from the layer that knows the JDK's class library.

use phin_classfile::CpIndex;

use crate::class::Transformed;
use crate::execution::{Arguments, Native};
use crate::loading::Definition;
use crate::{ClassRef, Event, Handle, JResult, LoaderRef, MethodRef, Thread, Value, Version};

pub trait Host: Sync {
    /// The built-in implementation of a method of the boot loader, if there is one. It is asked once for each
    /// native method, and for each method of a class that [`replaces_methods_of`](Self::replaces_methods_of) names.
    fn builtin(&self, method: MethodRef) -> Option<Native>;

    /// Whether some methods of this boot class are built in although they have bytecode.
    fn replaces_methods_of(&self, class_name: &[u8]) -> bool;

    /// Calls any other native method, and gives its result as a word of the calling convention. The arguments are
    /// not roots, so their references must go into handles before anything may collect.
    fn call_native(&self, t: &mut Thread, method: MethodRef, arguments: &Arguments<'_>) -> JResult<u64>;

    /// Links the `invokedynamic` at `bci` of `caller`, whose constant is `index`. The result takes the site's
    /// arguments and is called as a static method; see [`MethodRef::adapter`].
    fn link_call_site(&self, t: &mut Thread, caller: MethodRef, bci: usize, index: CpIndex) -> JResult<MethodRef>;

    /// Links a call from `caller` to the signature polymorphic `method` with the site's `descriptor`.
    fn link_polymorphic(
        &self,
        t: &mut Thread,
        caller: ClassRef,
        method: MethodRef,
        descriptor: &[u8],
    ) -> JResult<MethodRef>;

    /// Creates the value of a `MethodType`, `MethodHandle` or `Dynamic` constant. The VM keeps the result.
    fn create_constant(&self, t: &mut Thread, version: Version, index: CpIndex) -> JResult<Value>;

    /// Tells that `loader`, which is not the boot loader, has resolved a reference from `caller` to `class`, so
    /// that a security manager can object.
    fn check_package_access(&self, t: &mut Thread, loader: Handle, caller: ClassRef, class: ClassRef) -> JResult<()>;

    /// Does the work of `loader.loadClass`, if no program could tell the difference. `None` has the VM call it.
    fn load_class(&self, t: &mut Thread, loader: LoaderRef, name: &[u8]) -> JResult<Option<ClassRef>>;

    /// Tells that a real call of `loader.loadClass` has given `class`.
    fn note_loaded(&self, t: &mut Thread, loader: LoaderRef, class: ClassRef) -> JResult<()>;

    /// Shows agents a class that is about to be defined. `None` leaves it as it is.
    fn transform(&self, t: &mut Thread, definition: &Definition<'_>) -> Option<Transformed>;

    fn observe(&self, event: Event<'_>);
}
