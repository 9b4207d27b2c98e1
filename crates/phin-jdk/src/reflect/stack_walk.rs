//! `StackWalker`. A walk calls back into Java code, which asks for more frames while the walk's own frame is still on
//! the stack. That frame's address is the walk's anchor, and the frames below it cannot change.

use std::cell::RefCell;
use std::ops::ControlFlow::{Break, Continue};

use phin_vm::execution::JavaFrame;
use phin_vm::{ClassRef, Handle, JResult, KnownField, KnownMethod, Reference, Thread, errors};

use super::require;
use super::stack_trace::describe_frame;
use crate::boundary::jvm;
use crate::invoke;

/// The bits of a walk's mode.
const CLASSES_ONLY: i64 = 0x2;
const CALLER_CLASS: i64 = 0x4;
const SHOW_HIDDEN: i64 = 0x20;
const LIVE_FRAMES: i64 = 0x100;

const WALKER: &str = "java/lang/StackStreamFactory$AbstractStackWalker";
static CONSUME: KnownMethod = KnownMethod::new(WALKER, "doStackWalk", "(JIIII)Ljava/lang/Object;");
static MEMBER_NAME: KnownField<Reference> = KnownField::new("java/lang/StackFrameInfo", "memberName");
static BCI: KnownField<i32> = KnownField::new("java/lang/StackFrameInfo", "bci");

thread_local! {
    static WALKS: RefCell<Vec<Walk>> = const { RefCell::new(Vec::new()) };
}

struct Walk {
    anchor: usize,
    mode: i64,
    /// Those that have been read so far, less any that the mode hides.
    frames: Vec<JavaFrame>,
    complete: bool,
    next: usize,
}

fn is_walker(class: ClassRef) -> bool {
    class.name() == b"java/lang/StackWalker" || class.lineage().take(2).any(|class| class.name() == WALKER.as_bytes())
}

impl Walk {
    fn read(&mut self, t: &Thread, limit: usize) {
        let show_hidden = self.mode & (SHOW_HIDDEN | CALLER_CLASS) == SHOW_HIDDEN;
        let (frames, mut in_walker) = (&mut self.frames, true);
        frames.clear();
        let mut visit = |frame: JavaFrame| {
            in_walker = in_walker && is_walker(frame.method.class());
            if !in_walker && (show_hidden || !frame.method.is_hidden()) {
                frames.push(frame);
            }
            if frames.len() == limit { Break(()) } else { Continue(()) }
        };
        let mut below_anchor = t.frames().skip_while(|frame| frame.fp != self.anchor);
        self.complete = below_anchor.try_for_each(|frame| frame.activations(&mut visit)).is_continue();
    }

    fn take(&mut self, t: &Thread, count: usize) -> Vec<JavaFrame> {
        if self.next + count > self.frames.len() && !self.complete {
            // Most walks want only the top of the stack; growing by a factor keeps the others linear.
            self.read(t, 2 * (self.next + count));
        }
        let batch: Vec<_> = self.frames[self.next..].iter().take(count).copied().collect();
        self.next += batch.len();
        batch
    }
}

/// Puts a batch into `buffer` from `start` on, and returns where it ends.
fn deliver(t: &mut Thread, mode: i64, batch: &[JavaFrame], start: i32, buffer: Handle) -> JResult<i32> {
    let buffer = require(t, buffer)?;
    if start < 0 || start as usize + batch.len() > t.get(buffer).length() {
        return Err(t.throw(errors::ILLEGAL_ARGUMENT, "not enough space in buffers"));
    }
    if let Some(first) = batch.first().filter(|first| mode & CALLER_CLASS != 0 && first.method.is_caller_sensitive()) {
        let method = first.method.external_name();
        let message = format!("StackWalker::getCallerClass called from @CallerSensitive '{method}' method");
        return Err(t.throw(errors::UNSUPPORTED_OPERATION, message));
    }
    for (index, frame) in (start as usize..).zip(batch) {
        if mode & CLASSES_ONLY != 0 {
            t.get(buffer).set_element(index, frame.method.class().mirror(t));
            continue;
        }
        let info = t.get(buffer).element(index);
        info.set(&BCI, frame.bci as i32);
        let member_name = t.handle(info.reference(&MEMBER_NAME));
        invoke::init_member_name(t, member_name, frame.method)?;
    }
    Ok(start + batch.len() as i32)
}

jvm! {
    fn JVM_CallStackWalk(t, walker: Handle, mode: i64, skip: i32, count: i32, start: i32, buffer: Handle) -> Handle {
        if mode & LIVE_FRAMES != 0 {
            return Err(t.throw(errors::UNSUPPORTED_OPERATION, "phin does not show the values in live stack frames"));
        }
        let anchor = t.frames().next().map_or(0, |frame| frame.fp);
        let mut walk = Walk { anchor, mode, frames: Vec::new(), complete: false, next: 0 };
        walk.take(t, skip.max(0) as usize);
        let batch = walk.take(t, count.max(0) as usize);
        let end = deliver(t, mode, &batch, start, buffer)?;
        WALKS.with_borrow_mut(|walks| walks.push(walk));
        let arguments = [walker.into(), (anchor as i64).into(), skip.into(), count.into(), start.into(), end.into()];
        let result = CONSUME.call(t, &arguments);
        WALKS.with_borrow_mut(Vec::pop);
        Ok(result?.object())
    }

    fn JVM_MoreStackWalk(t, _walker: Handle, mode: i64, anchor: i64, count: i32, start: i32, buffer: Handle) -> i32 {
        let batch = WALKS.with_borrow_mut(|walks| {
            Some(walks.iter_mut().rfind(|walk| walk.anchor == anchor as usize)?.take(t, count.max(0) as usize))
        });
        let batch = batch.ok_or_else(|| t.throw(errors::INTERNAL, "doStackWalk: corrupted buffers"))?;
        deliver(t, mode & !CALLER_CLASS, &batch, start, buffer)
    }

    fn JVM_InitStackTraceElement(t, element: Handle, info: Handle) {
        let (member_name, bci) = (t.get(info).reference(&MEMBER_NAME), t.get(info).get(&BCI));
        let method = invoke::method_of_member_name(member_name);
        let method = method.ok_or_else(|| t.throw(errors::INTERNAL, "the stack frame has no method"))?;
        describe_frame(t, element, method, bci as usize)
    }
}
