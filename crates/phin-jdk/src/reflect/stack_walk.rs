//! `StackWalker`. A walk calls back into Java code, which asks for more frames while the walk's own frame is still on
//! the stack. That frame's address is the walk's anchor, and the frames below it cannot change.

use std::cell::RefCell;
use std::ops::ControlFlow::{Break, Continue};

use phin_vm::execution::{JavaFrame, NativeTable};
use phin_vm::{
    ClassRef, Handle, JResult, KnownClass, KnownField, KnownMethod, MethodRef, Reference, Thread, errors, natives,
};

use super::require;
use super::stack_trace::describe_frame;
use crate::boundary::jvm;
use crate::invoke;
use crate::versions::CLASS_FRAME_INFO;

/// The bits of a walk's mode.
const CLASSES_ONLY: i64 = 0x2;
const CALLER_CLASS: i64 = 0x4;
const SHOW_HIDDEN: i64 = 0x20;
const LIVE_FRAMES: i64 = 0x100;

const WALKER: &str = "java/lang/StackStreamFactory$AbstractStackWalker";
static CONSUME: KnownMethod = KnownMethod::new(WALKER, "doStackWalk", "(JIIII)Ljava/lang/Object;");
static MEMBER_NAME: KnownField<Reference> = KnownField::new("java/lang/StackFrameInfo", "memberName");
static BCI: KnownField<i32> = KnownField::new("java/lang/StackFrameInfo", "bci");
static SUBJECT: KnownField<Reference> = KnownField::new("java/lang/ClassFrameInfo", "classOrMemberName");
static FLAGS: KnownField<u32> = KnownField::new("java/lang/ClassFrameInfo", "flags");
static NAME: KnownField<Reference> = KnownField::new("java/lang/StackFrameInfo", "name");
static TYPE: KnownField<Reference> = KnownField::new("java/lang/StackFrameInfo", "type");
const RESOLVED: &str = "java/lang/invoke/ResolvedMethodName";
static RESOLVED_CLASS: KnownClass = KnownClass::new(RESOLVED);
static RESOLVED_HOLDER: KnownField<Reference> = KnownField::new(RESOLVED, "vmholder");
static RESOLVED_METHOD: KnownField<u32> = KnownField::new(RESOLVED, "vmtarget");

pub(super) static NATIVES: NativeTable = natives! { WALKER;
    entry "callStackWalk" "(JILjdk/internal/vm/ContinuationScope;Ljdk/internal/vm/Continuation;II[Ljava/lang/Object;)Ljava/lang/Object;"
        => |t: &mut Thread, walker: Handle, mode: i64, skip: i32, _: Handle, continuation: Handle, count: i32, start: i32, buffer: Handle| {
            begin(t, walker, continuation, skip, Batch { mode, count, start, buffer })
        };
    entry "callStackWalk" "(IILjdk/internal/vm/ContinuationScope;Ljdk/internal/vm/Continuation;II[Ljava/lang/Object;)Ljava/lang/Object;"
        => |t: &mut Thread, walker: Handle, mode: i32, skip: i32, _: Handle, continuation: Handle, size: i32, start: i32, buffer: Handle| {
            begin(t, walker, continuation, skip, Batch { mode: mode.into(), count: size - start, start, buffer })
        };
    entry "fetchStackFrames" "(IJIII[Ljava/lang/Object;)I"
        => |t: &mut Thread, _: Handle, mode: i32, anchor: i64, _: i32, size: i32, start: i32, buffer: Handle| {
            go_on(t, anchor, Batch { mode: mode.into(), count: size - start, start, buffer }).map(|end| end - start)
        };
    entry "setContinuation" "(J[Ljava/lang/Object;Ljdk/internal/vm/Continuation;)V" => set_continuation;
};

/// Where the library wants some frames put.
#[derive(Clone, Copy)]
struct Batch {
    mode: i64,
    count: i32,
    start: i32,
    buffer: Handle,
}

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
    fn shows_hidden(&self) -> bool {
        self.mode & (SHOW_HIDDEN | CALLER_CLASS) == SHOW_HIDDEN
    }

    /// Turns to the frames of a continuation, which the library keeps from running meanwhile.
    fn enter(&mut self, t: &Thread, continuation: Handle) {
        let mut frames = t.frozen_activations(t.get(continuation));
        frames.retain(|frame| self.shows_hidden() || !frame.method.is_hidden());
        (self.frames, self.complete, self.next) = (frames, true, 0);
    }

    fn read(&mut self, t: &Thread, limit: usize) {
        let show_hidden = self.shows_hidden();
        let (frames, mut in_walker) = (&mut self.frames, true);
        frames.clear();
        let mut visit = |frame: JavaFrame| {
            in_walker = in_walker && is_walker(frame.method.class());
            if !in_walker && (show_hidden || !frame.method.is_hidden()) {
                frames.push(frame);
            }
            if frames.len() == limit { Break(()) } else { Continue(()) }
        };
        let mut below_anchor = t.own_frames().skip_while(|frame| frame.fp != self.anchor);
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
fn deliver(t: &mut Thread, batch: &[JavaFrame], Batch { mode, start, buffer, .. }: Batch) -> JResult<i32> {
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
        if CLASS_FRAME_INFO.apply() {
            t.scope(|t| fill_frame_info(t, t.handle(t.get(buffer).element(index)), frame, mode))?;
            continue;
        }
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

fn fill_frame_info(t: &mut Thread, info: Handle, frame: &JavaFrame, mode: i64) -> JResult<()> {
    let mut subject = t.mirror(frame.method.class());
    if mode & CLASSES_ONLY == 0 {
        let class = RESOLVED_CLASS.initialised(t)?;
        let resolved = t.new_instance(class)?;
        t.get(resolved).set_reference(&RESOLVED_HOLDER, t.get(subject));
        t.get(resolved).set(&RESOLVED_METHOD, frame.method.address());
        t.get(info).set(&BCI, frame.bci as i32);
        subject = resolved;
    }
    let info = t.get(info);
    info.set_reference(&SUBJECT, t.get(subject));
    info.set(&FLAGS, info.get(&FLAGS) | invoke::frame_flags(frame.method));
    Ok(())
}

fn method_of_frame(t: &mut Thread, info: Handle) -> JResult<MethodRef> {
    let method = match CLASS_FRAME_INFO.apply() {
        // SAFETY: only `fill_frame_info` writes the field, and the holder beside it keeps the record loaded.
        true => unsafe { MethodRef::from_address(t.get(info).reference(&SUBJECT).get(&RESOLVED_METHOD)) },
        false => invoke::method_of_member_name(t.get(info).reference(&MEMBER_NAME)),
    };
    method.ok_or_else(|| t.throw(errors::INTERNAL, "the stack frame has no method"))
}

/// Walks the frames of `continuation`, or if that is null, the thread's.
fn begin(t: &mut Thread, walker: Handle, continuation: Handle, skip: i32, wanted: Batch) -> JResult<Handle> {
    let Batch { mode, count, start, .. } = wanted;
    if mode & LIVE_FRAMES != 0 {
        return Err(t.throw(errors::UNSUPPORTED_OPERATION, "phin does not show the values in live stack frames"));
    }
    let anchor = t.frames().next().map_or(0, |frame| frame.fp);
    let mut walk = Walk { anchor, mode, frames: Vec::new(), complete: false, next: 0 };
    if !continuation.is_null() {
        walk.enter(t, continuation);
    }
    walk.take(t, skip.max(0) as usize);
    let batch = walk.take(t, count.max(0) as usize);
    let end = deliver(t, &batch, wanted)?;
    WALKS.with_borrow_mut(|walks| walks.push(walk));
    let count = if CLASS_FRAME_INFO.apply() { end - start } else { count };
    let arguments = [walker.into(), (anchor as i64).into(), skip.into(), count.into(), start.into(), end.into()];
    let result = CONSUME.call(t, &arguments);
    WALKS.with_borrow_mut(Vec::pop);
    Ok(result?.object())
}

fn with_walk<T>(t: &mut Thread, anchor: i64, body: impl FnOnce(&Thread, &mut Walk) -> T) -> JResult<T> {
    let result =
        WALKS.with_borrow_mut(|walks| Some(body(t, walks.iter_mut().rfind(|walk| walk.anchor == anchor as usize)?)));
    result.ok_or_else(|| t.throw(errors::INTERNAL, "doStackWalk: corrupted buffers"))
}

fn go_on(t: &mut Thread, anchor: i64, wanted: Batch) -> JResult<i32> {
    let batch = with_walk(t, anchor, |t, walk| walk.take(t, wanted.count.max(0) as usize))?;
    deliver(t, &batch, Batch { mode: wanted.mode & !CALLER_CLASS, ..wanted })
}

fn set_continuation(t: &mut Thread, _: Handle, anchor: i64, _: Handle, continuation: Handle) -> JResult<()> {
    with_walk(t, anchor, |t, walk| walk.enter(t, continuation))
}

jvm! {
    fn JVM_CallStackWalk(t, walker: Handle, mode: i64, skip: i32, count: i32, start: i32, buffer: Handle) -> Handle {
        begin(t, walker, Handle::NULL, skip, Batch { mode, count, start, buffer })
    }

    fn JVM_MoreStackWalk(t, _walker: Handle, mode: i64, anchor: i64, count: i32, start: i32, buffer: Handle) -> i32 {
        go_on(t, anchor, Batch { mode, count, start, buffer })
    }

    fn JVM_InitStackTraceElement(t, element: Handle, info: Handle) {
        let method = method_of_frame(t, info)?;
        describe_frame(t, element, method, t.get(info).get(&BCI) as usize)
    }

    fn JVM_ExpandStackFrameInfo(t, info: Handle) {
        let method = method_of_frame(t, info)?;
        for (field, text) in [(&NAME, method.name()), (&TYPE, method.descriptor())] {
            if t.get(info).reference(field).is_null() {
                super::fill(t, info, field, |t| t.intern(text))?;
            }
        }
        Ok(())
    }
}
