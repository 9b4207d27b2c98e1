//! Memory for class files that is never freed. Its pages come many at a time, as a fault on each would cost
//! more than parsing. Huge pages are no help: on a virtual machine, the host has often taken them back.

use std::borrow::Cow;
use std::cell::RefCell;

use memmap2::MmapOptions;

use super::MAX_CLASSES_SIZE;

const REGION_SIZE: usize = 1 << 20;
/// Files that are then refused stay in the pile, but do not count towards the check's limit.
const MOST_REGIONS: usize = MAX_CLASSES_SIZE as usize / 2 / REGION_SIZE;

/// Each thread has its own.
#[derive(Default)]
pub(super) struct Pile(RefCell<Regions>);

#[derive(Default)]
struct Regions {
    count: usize,
    /// The rest of the last one.
    free: &'static mut [u8],
}

impl Pile {
    /// Gives `bytes` back as they are if there is no room.
    pub fn keep(&self, bytes: Cow<'static, [u8]>) -> Cow<'static, [u8]> {
        let Cow::Owned(owned) = &bytes else { return bytes };
        let Some(room) = self.0.borrow_mut().take(owned.len()) else { return bytes };
        room.copy_from_slice(owned);
        Cow::Borrowed(room)
    }
}

impl Regions {
    fn take(&mut self, size: usize) -> Option<&'static mut [u8]> {
        if size > self.free.len() && size < REGION_SIZE / 16 && self.count < MOST_REGIONS {
            let region = MmapOptions::new().len(REGION_SIZE).populate().map_anon().ok()?;
            self.free = &mut Box::leak(Box::new(region))[..];
            self.count += 1;
        }
        self.free.split_off_mut(..size)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_keep_their_contents_across_regions() {
        let (pile, mut random) = (Pile::default(), fastrand::Rng::with_seed(1));
        let files: Vec<_> = (0..40).map(|byte| vec![byte; random.usize(..REGION_SIZE / 12)]).collect();
        let kept: Vec<_> = files.iter().map(|file| pile.keep(file.clone().into())).collect();
        assert!(kept == files);
        assert!(pile.0.borrow().count > 1);
    }
}
