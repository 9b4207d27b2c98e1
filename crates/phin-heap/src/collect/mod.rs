//! The two collectors, and the tracing and reference processing that they share. Everything here runs with the world
//! stopped.

mod compact;
mod crew;
mod destination;
mod mark;
mod references;
mod scavenge;
mod stealing;
mod worker;

pub(crate) use compact::collect_full;
pub(crate) use crew::Crew;
pub(crate) use references::SoftPolicy;
pub(crate) use scavenge::{AgeTable, Tenuring, collect_young};

use crate::config::Layout;
use crate::memory::Spaces;
use crate::object::Ref;
use crate::roots::Roots;

/// What one young or full pass works on.
pub(crate) struct Pass<'a> {
    pub spaces: &'a mut Spaces,
    pub roots: &'a mut dyn Roots,
    pub crew: &'a mut Crew,
    pub layout: Layout,
    pub soft: &'a mut SoftPolicy,
    /// The head of the pending list, which is a strong root.
    pub pending: &'a mut Ref,
    pub stressed: bool,
}
