//! Objects as running threads see them (`Ref`), as their classes describe them (`Shape`), and as the collector sees
//! them while the world is stopped (`Object`).

mod access;
mod shape;
mod stopped;

pub use access::{Ref, Scalar};
pub use shape::{Kind, Shape, Strength};
pub(crate) use stopped::{Object, SLOT_SIZE, Slot, Tracer};
