//! JDK 8 expects the collector to put references into `Reference.pending` under a Java lock, which ours never takes.
//! So the handler thread moves them there itself, and then lets the library's own code enqueue them.

use std::sync::atomic::Ordering::Relaxed;

use phin_vm::execution::NativeTable;
use phin_vm::{JResult, KnownField, KnownMethod, Obj, Reference, Thread, errors, natives};

const REFERENCE: &str = "java/lang/ref/Reference";

static DISCOVERED: KnownField<Reference> = KnownField::new(REFERENCE, "discovered");
static HANDLE_ONE: KnownMethod = KnownMethod::new(REFERENCE, "tryHandlePending", "(Z)Z");

pub(super) static HANDLER: NativeTable = natives! { "java/lang/ref/Reference$ReferenceHandler";
    entry "run" "()V" => handle_for_ever;
};

fn handle_for_ever(t: &mut Thread) -> JResult<()> {
    let class = HANDLE_ONE.resolve(t)?.class();
    let [Some(lock), Some(pending)] = ["lock", "pending"].map(|name| Some(class.offset_of_field(name)? as usize))
    else {
        return Err(t.throw(errors::INTERNAL, "java.lang.ref.Reference has no pending list"));
    };
    let lock = t.handle(class.mirror(t).load_reference(lock, Relaxed));
    loop {
        t.wait_for_pending_references();
        t.scope(|t| {
            t.synchronized(lock, |t| {
                let (holder, first) = (class.mirror(t), t.get(t.take_pending_references()));
                let list = std::iter::successors(first.non_null(), |&one| Obj::reference(one, &DISCOVERED).non_null());
                if let Some(last) = list.last() {
                    last.set_reference(&DISCOVERED, holder.load_reference(pending, Relaxed));
                    holder.store(pending, first.raw(), Relaxed);
                }
                Ok(())
            })
        })?;
        while HANDLE_ONE.call(t, &[false.into()])?.int() != 0 {}
    }
}
