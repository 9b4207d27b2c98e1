//! Profiles that outlast a run, so that the next one optimises sooner.
//!
//! A remembered profile is only a starting point, which the run adds to; optimised code checks all that it assumes. It
//! names classes by their cache keys, and a record that names one which is not initialised yet starts out empty.

use std::mem::offset_of;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use phin_abi::TypeCounts;
use rustc_hash::FxHashMap;

use super::{Jit, tiers};
use crate::cache::ClassKey;
use crate::execution::Profile;
use crate::{ClassRef, MethodRef, vm};

const TYPE_WORDS: usize = size_of::<TypeCounts>() / 4;
/// The words of a `TypeCounts` that hold classes.
const CLASS_WORDS: [usize; 2] = [offset_of!(TypeCounts, classes) / 4, offset_of!(TypeCounts, classes) / 4 + 2];

/// The latest class to be defined from each cached file.
#[derive(Default)]
pub(super) struct KeyedClasses(Mutex<FxHashMap<ClassKey, ClassRef>>);

impl KeyedClasses {
    pub fn note(&self, class: ClassRef) {
        if let Some(key) = class.cache_key.filter(|_| class.is_instantiable()) {
            self.0.lock().insert(key, class);
        }
    }

    pub fn forget_dead(&self, is_live: impl Fn(ClassRef) -> bool) {
        self.0.lock().retain(|_, &mut class| is_live(class));
    }
}

/// Replaces each class in `words` by what `translate` gives, and empties the records for which it gives nothing.
fn translate_classes(profile: &Profile, words: &mut [u32], mut translate: impl FnMut(u32) -> Option<u32>) {
    for start in profile.layout.type_records() {
        let record = &mut words[start..start + TYPE_WORDS];
        let translated = CLASS_WORDS.into_iter().try_for_each(|word| {
            record[word] = if record[word] == 0 { 0 } else { translate(record[word])? };
            Some(())
        });
        if translated.is_none() {
            record.fill(0);
        }
    }
}

impl Jit {
    /// Gives the cache each profile that it lacks: the counts, then whether the method got hot, then the keys of the
    /// classes, which the counts name by position.
    pub(crate) fn remember_profiles(&self) {
        // Holding this lock keeps classes from being freed.
        for &method in self.profiled.lock().iter() {
            let (Some(key), Some(profile)) =
                (method.version().cache_key(), method.code().and_then(|code| code.profile()))
            else {
                continue;
            };
            if vm().cache.profile(key, method.index()).is_some() {
                continue;
            }
            let (mut words, mut keys) =
                (profile.words().iter().map(|word| word.load(Relaxed)).collect::<Vec<_>>(), Vec::new());
            translate_classes(profile, &mut words, |address| {
                // SAFETY: unloading clears the classes that it frees from all profiles.
                keys.push(unsafe { ClassRef::from_address(address) }?.cache_key?);
                Some(keys.len() as u32)
            });
            words.push(tiers::got_hot(method).into());
            vm().cache.add_profile(key, method.index(), &[bytemuck::cast_slice(&words), bytemuck::cast_slice(&keys)]);
        }
    }

    /// Fills a new profile from the cache, and tells whether the method got hot in the run that made it.
    pub(super) fn recall_profile(&self, method: MethodRef, profile: &Profile) -> Option<bool> {
        let stored = vm().cache.profile(method.version().cache_key()?, method.index())?;
        let (words, keys) = stored.split_at_checked(4 * (profile.words().len() + 1))?;
        let (mut words, classes) = (bytemuck::pod_collect_to_vec::<u8, u32>(words), self.keyed_classes.0.lock());
        translate_classes(profile, &mut words, |position| {
            let key =
                bytemuck::pod_read_unaligned(keys.chunks_exact(size_of::<ClassKey>()).nth(position as usize - 1)?);
            classes.get(&key).filter(|class| class.is_initialised()).map(|class| class.address())
        });
        profile.words().iter().zip(&words).for_each(|(word, &count)| word.store(count, Relaxed));
        words.last().map(|&hot| hot != 0)
    }
}
