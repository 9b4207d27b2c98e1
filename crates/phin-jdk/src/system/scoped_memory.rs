//! Closing a scope of foreign memory that other threads may be using.

use phin_vm::execution::NativeTable;
use phin_vm::{JResult, Thread, natives};

pub(super) static SCOPED_MEMORY: NativeTable = natives! { "jdk/internal/misc/ScopedMemoryAccess";
    leaf "registerNatives" "()V" => || ();
    entry "closeScope0" "(Ljdk/internal/misc/ScopedMemoryAccess$Scope;Ljdk/internal/misc/ScopedMemoryAccess$Scope$ScopedAccessError;)Z" => close_scope;
    entry "closeScope0" "(Ljdk/internal/foreign/MemorySessionImpl;)Z" => close_scope;
    entry "closeScope0" "(Ljdk/internal/foreign/MemorySessionImpl;Ljdk/internal/misc/ScopedMemoryAccess$ScopedAccessError;)V"
        => close_scope;
};

/// Waits until no thread is in the middle of a scoped access, so that the scope's memory can be freed.
fn close_scope(t: &mut Thread) -> JResult<bool> {
    const SCOPED: &[u8] = b"Ljdk/internal/misc/ScopedMemoryAccess$Scoped;";
    const DEEPEST_ACCESS: usize = 10;
    let in_access = |frame: phin_vm::execution::Frame| {
        let scoped = |method: phin_vm::MethodRef| method.declaration().has_annotation(SCOPED);
        let stop_if =
            |found: bool| if found { std::ops::ControlFlow::Break(()) } else { std::ops::ControlFlow::Continue(()) };
        frame.activations(&mut |activation| stop_if(scoped(activation.method))).is_break()
    };
    // Whatever scope an access is to, it soon ends.
    while t.stop_the_world(|_, world| {
        world.threads.iter().any(|thread| thread.frames(world).take(DEEPEST_ACCESS).any(in_access))
    }) {
        t.blocking(std::thread::yield_now);
    }
    Ok(true)
}
