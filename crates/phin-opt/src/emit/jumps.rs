//! Short forward jumps. The code is emitted twice: the first time shows which jumps are near enough.
//!
//! Distances can only shrink the second time, unless alignment padding lies in between.

use super::Emitter;
use phin_asm::{Assembler, Condition, Label, ShortJump};

#[derive(Default)]
pub struct Jumps {
    /// The first time, the end and target of each forward jump.
    seen: Vec<(u32, Label)>,
    paddings: Vec<u32>,
    /// The second time, whether each remaining forward jump is short; the next one last.
    short: Vec<bool>,
    open: Vec<(Label, ShortJump)>,
}

impl Jumps {
    pub fn plan(self, asm: &Assembler) -> Jumps {
        let is_near = |&(end, target): &(u32, Label)| {
            let target = asm.position_of(target).expect("every used label is bound");
            target - end <= i8::MAX as u32 && !self.paddings.iter().any(|padding| (end..=target).contains(padding))
        };
        Jumps { short: self.seen.iter().rev().map(is_near).collect(), ..Jumps::default() }
    }
}

impl Emitter<'_> {
    pub(super) fn go(&mut self, condition: Option<Condition>, to: Label) {
        let is_forward = self.asm.position_of(to).is_none();
        if is_forward && self.jumps.short.pop() == Some(true) {
            let jump = match condition {
                Some(condition) => self.asm.skip_if(condition),
                None => self.asm.skip(),
            };
            return self.jumps.open.push((to, jump));
        }
        match condition {
            Some(condition) => self.asm.jump_if(condition, to),
            None => self.asm.jump(to),
        }
        self.jumps.seen.extend(is_forward.then_some((self.asm.position(), to)));
    }

    pub(super) fn go_if(&mut self, condition: Condition, to: Label) {
        self.go(Some(condition), to);
    }

    pub(super) fn bind(&mut self, label: Label) {
        self.asm.bind(label);
        self.jumps.open.extract_if(.., |open| open.0 == label).for_each(|(_, jump)| self.asm.land(jump));
    }

    pub(super) fn align(&mut self) {
        self.jumps.paddings.push(self.asm.position());
        self.asm.align(crate::CODE_ALIGNMENT);
    }
}
