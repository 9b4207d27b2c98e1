//! Linking a class (JVMS 5.4): its supertypes first, then verification, then its overrides' loader constraints.
//!
//! No lock is held, since the verifier runs user loaders. Threads that race do the same work and agree. A failure is
//! not remembered: each attempt throws anew.

use std::sync::atomic::Ordering::{AcqRel, Acquire};

use phin_verify::{Failure, LoadingOracle, Recorder};

use super::{ClassRef, State};
use crate::observer::Step;
use crate::{JResult, Thread, vm};

impl Thread {
    #[inline]
    pub fn link(&mut self, class: ClassRef) -> JResult<()> {
        if class.state() == State::Loaded { self.link_slowly(class) } else { Ok(()) }
    }

    fn link_slowly(&mut self, class: ClassRef) -> JResult<()> {
        self.step(Step::Link(class), |t| t.scope(|t| t.link_loaded(class)))
    }

    fn link_loaded(&mut self, class: ClassRef) -> JResult<()> {
        self.check_recursion()?;
        for &supertype in class.superclass.iter().chain(class.interfaces()) {
            self.link(supertype)?;
        }
        if !class.trusted {
            self.step(Step::Verify(class), |t| t.verify(class))?;
        }
        if !class.loader.is_boot() {
            phin_link::constrain_overrides(self, class)?;
        }
        _ = class.state.compare_exchange(State::Loaded as u8, State::Linked as u8, AcqRel, Acquire);
        Ok(())
    }

    fn verify(&mut self, class: ClassRef) -> JResult<()> {
        let Some(file) = class.file() else { return Ok(()) };
        let mut oracle = LoadingOracle::new(class, |name: &[u8]| self.load_class_for(class, name));
        let (cache, key) = (&vm().cache, class.cache_key);
        if key.and_then(|key| cache.transcript(key)).map(|known| phin_verify::replay(known, &mut oracle)).transpose()?
            == Some(true)
        {
            return Ok(());
        }
        let mut recorder = Recorder::new(oracle);
        // Later runs replay the transcript, and so do not read what the verifier reads.
        let verdict = phin_verify::verify(&file.unwatched(), class.is_hidden().then(|| class.name()), &mut recorder);
        let transcript = recorder.into_transcript();
        match verdict {
            Ok(()) => {
                key.inspect(|&key| cache.add_transcript(key, &transcript));
                Ok(())
            }
            Err(Failure::Oracle(thrown)) => Err(thrown),
            Err(Failure::Refused(refusal)) => Err(self.throw(refusal.kind.class_name(), refusal.message)),
        }
    }
}
