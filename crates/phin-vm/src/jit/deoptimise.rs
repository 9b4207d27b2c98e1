//! Replacing an optimised frame by baseline frames, one for each activation in it.
//!
//! The new frames are built in a buffer, and the resume stub copies them over the old one. The saved frame pointer
//! and the return address stay where they are. The frames run profiling code, which can be entered anywhere, and
//! which records whatever the optimised code did not expect.

use std::sync::atomic::Ordering::Relaxed;

use phin_abi::{Resume, baseline_frame};
use phin_classfile::bytecode::{Instruction, decode};
use phin_classfile::descriptor::{self, Kind};
use phin_opt::LEAST_CACHED;
use phin_opt::sites::{Activation, Place, Source, VirtualObject};
use smallvec::SmallVec;

use super::frames::OptimisedFrame;
use super::view::{class_of, method_of};
use crate::{Handle, JResult, MethodRef, Thread};

/// Where the innermost of the new frames goes on.
#[derive(Clone, Copy)]
pub(super) enum Continuation {
    /// As the site says.
    AtSite,
    /// The first `depth` activations are dropped, and the next enters a handler.
    Catch { depth: usize, handler: usize, exception: Handle },
}

/// A value that is safe from the collector.
#[derive(Clone, Copy)]
enum Held {
    Bits(u64),
    Object(Handle),
    Virtual(usize),
}

impl Held {
    fn word(self, t: &Thread, objects: &[Handle]) -> u64 {
        match self {
            Held::Bits(bits) => bits,
            Held::Object(object) => t.get(object).word(),
            Held::Virtual(index) => t.get(objects[index]).word(),
        }
    }
}

type Values = SmallVec<[Held; 16]>;

impl OptimisedFrame {
    /// Fails only if there is no memory for the objects that were optimised away.
    pub fn deoptimise(&self, t: &mut Thread, continuation: Continuation) -> JResult<Resume> {
        let dropped = if let Continuation::Catch { depth, .. } = continuation { depth } else { 0 };
        let read = |frame: phin_opt::sites::Frame<'_>| {
            (frame.activation, frame.sources().map(|source| self.hold(t, source)).collect())
        };
        let mut frames: Vec<(Activation, Values)> = self.site.frames().skip(dropped).map(read).collect();
        let elided = split_off_elided_locks(t, &mut frames);
        let (innermost, values) = &mut frames[0];
        let mut result = None;
        match continuation {
            Continuation::Catch { handler, exception, .. } => {
                innermost.bci = handler as u32;
                values.truncate(innermost.locals as usize);
                values.push(Held::Object(exception));
            }
            Continuation::AtSite if self.site.header.resume == phin_opt::Resume::After => {
                let (rax, is_object) =
                    (Place::Register(0), returns_object(method_of(innermost.method), innermost.bci as usize));
                result = Some(self.hold(t, if is_object { Source::Reference(rax) } else { Source::Wide(rax) }));
            }
            Continuation::AtSite => {}
        }
        let objects = self.allocate_objects(t)?;
        take_locks(t, &elided, &objects)?;
        let mut resume = self.build_frames(t, &frames, &objects, result.is_some());
        resume.rax = result.map_or(0, |result| result.word(t, &objects));
        Ok(resume)
    }

    fn hold(&self, t: &Thread, source: Source) -> Held {
        // SAFETY: the site names words of this frame, and references have been valid since the last safepoint.
        unsafe {
            let narrow = |place| u64::from(*(self.address(place) as *const u32));
            match source {
                Source::Bits(bits) => Held::Bits(bits),
                Source::Narrow(place) => Held::Bits(narrow(place)),
                Source::Wide(place) => Held::Bits(*(self.address(place) as *const u64)),
                Source::Reference(place) => Held::Object(t.handle(t.obj_from_word(narrow(place)))),
                Source::Object(index) => Held::Object(t.handle(self.code.object(t, index))),
                Source::Virtual(index) => Held::Virtual(index as usize),
            }
        }
    }

    /// Gives the objects that escape analysis removed.
    fn allocate_objects(&self, t: &mut Thread) -> JResult<Vec<Handle>> {
        let described = self.site.virtual_objects();
        let fields: Vec<Values> =
            described.iter().map(|object| object.fields.iter().map(|field| self.hold(t, field.2)).collect()).collect();
        let allocate =
            |(object, fields): (&VirtualObject, &Values)| match (object.length, self.shared_box(t, object, fields)) {
                (_, Some(shared)) => Ok(shared),
                (Some(length), _) => t.new_array(class_of(object.class), length as usize),
                (None, _) => t.new_instance(class_of(object.class)),
            };
        let objects = described.iter().zip(&fields).map(allocate).collect::<JResult<Vec<_>>>()?;
        for ((object, values), &handle) in described.iter().zip(&fields).zip(&objects) {
            for (&(offset, kind, _), value) in object.fields.iter().zip(values) {
                t.get(handle).store_word(kind.in_descriptor(), offset as usize, value.word(t, &objects), Relaxed);
            }
        }
        Ok(objects)
    }

    fn shared_box(&self, t: &Thread, object: &VirtualObject, fields: &[Held]) -> Option<Handle> {
        let (cache, bits) = (self.code.object(t, object.cache?), fields[0].word(t, &[]));
        let number = if object.fields[0].1 == phin_opt::Kind::Long { bits as i64 } else { (bits as i32).into() };
        let index = number.wrapping_sub(LEAST_CACHED.into()) as usize;
        (index < cache.length()).then(|| t.handle(cache.element(index)))
    }

    /// `frames` has the innermost first. It is in a call if `returning`, as all the others are.
    fn build_frames(&self, t: &Thread, frames: &[(Activation, Values)], objects: &[Handle], returning: bool) -> Resume {
        // The word at `self.fp - 8 * (n + 1)` is `image[n]`, until the image is reversed.
        let mut image = t.record().frame_image.borrow_mut();
        image.clear();
        let mut locks = t.lock_count() - frames.iter().map(|frame| frame.0.all_locks()).sum::<usize>();
        let mut resume = Resume::default();
        for (depth, (activation, values)) in frames.iter().enumerate().rev() {
            if !image.is_empty() {
                image.extend([resume.pc as u64, resume.fp as u64]);
            }
            let method = method_of(activation.method);
            let flavour = &method.ensure_profile().expect("the method has run").code;
            let (layout, table, start) =
                (flavour.map.frame, method.code().expect("the method has run").table_address(), image.len());
            image.resize(start + layout.size() / 8, 0);
            let mut write = |offset: i32, word: u64| image[start + offset.unsigned_abs() as usize / 8 - 1] = word;
            const _: () = assert!(baseline_frame::LOCK_HEIGHT == baseline_frame::TABLE + 4);
            write(baseline_frame::TABLE, (8 * locks as u64) << 32 | u64::from(table));
            locks += activation.all_locks();
            let (locals, stack) = values.split_at(activation.locals as usize);
            locals
                .iter()
                .enumerate()
                .for_each(|(index, value)| write(baseline_frame::local(index), value.word(t, objects)));
            stack.iter().enumerate().for_each(|(index, value)| write(layout.stack(index), value.word(t, objects)));
            let bci = activation.bci as usize;
            let position = if depth > 0 || returning { flavour.map.return_of(bci) } else { flavour.map.entry_of(bci) };
            resume = Resume {
                pc: flavour.start + position.expect("profiling code can be entered anywhere") as usize,
                fp: self.fp - 8 * start,
                rbx: table.into(),
                arguments: std::array::from_fn(|index| stack.get(index).map_or(0, |value| value.word(t, objects))),
                ..resume
            };
        }
        image.reverse();
        Resume {
            sp: self.fp - 8 * image.len(),
            image: image.as_ptr() as usize,
            image_length: 8 * image.len(),
            ..resume
        }
    }
}

/// Takes the objects of elided locks off the frames' values. Each comes with the height at which its lock belongs
/// on the thread's lock stack, lowest first.
fn split_off_elided_locks(t: &Thread, frames: &mut [(Activation, Values)]) -> Vec<(usize, Held)> {
    let mut floor = t.lock_count() - frames.iter().map(|frame| frame.0.locks as usize).sum::<usize>();
    let mut elided = Vec::new();
    for (activation, values) in frames.iter_mut().rev() {
        let positions = (0..activation.all_locks()).filter(|position| activation.elided_locks >> position & 1 != 0);
        let objects = values.drain(values.len() - activation.elided_locks.count_ones() as usize..);
        elided.extend(positions.map(|position| floor + position).zip(objects));
        floor += activation.all_locks();
    }
    elided
}

/// Takes all the locks that were elided, or none. No other thread knows their objects, so this never waits.
fn take_locks(t: &mut Thread, elided: &[(usize, Held)], objects: &[Handle]) -> JResult<()> {
    let (Some(&(floor, _)), held) = (elided.first(), t.lock_count()) else { return Ok(()) };
    for &(_, object) in elided {
        let Held::Virtual(object) = object else { unreachable!("only a virtual object's lock is elided") };
        t.lock(objects[object]).inspect_err(|_| t.release_locks_above(held))?;
    }
    let mut entries = t.take_locks_above(floor);
    for (now, &(height, _)) in (held..).zip(elided) {
        entries[height - floor..=now - floor].rotate_right(1);
    }
    t.push_locks(&entries);
    Ok(())
}

/// Whether the invocation at `bci` gives a reference.
fn returns_object(method: MethodRef, bci: usize) -> bool {
    let (file, code) = (method.declaration().class_file(), method.declaration().code().expect("it was compiled"));
    let descriptor = match decode(code.bytes, bci) {
        Ok((Instruction::Invoke(_, index), _)) => file.member_ref(index).map(|member| member.descriptor),
        Ok((Instruction::InvokeDynamic(index), _)) => file.invoke_dynamic(index).map(|site| site.descriptor),
        _ => None,
    };
    descriptor::return_kind(descriptor.expect("the site is a call")) == Kind::Reference
}
