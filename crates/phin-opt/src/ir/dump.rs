//! The graph as text, for tests and debugging.

use super::{Graph, Op, Ty, Value};
use std::fmt::{Display, Formatter, Result};

impl Graph {
    fn write_values(&self, f: &mut Formatter, values: &[Value]) -> Result {
        values.iter().try_for_each(|&value| match self.nodes.get(value.index()).map(|node| node.op) {
            None => write!(f, " _"),
            Some(Op::Const(bits)) => write!(f, " {bits}"),
            Some(Op::Object(object)) => write!(f, " object{}", object.0),
            Some(_) => write!(f, " v{}", value.0),
        })
    }

    fn write_node(&self, f: &mut Formatter, value: Value) -> Result {
        let node = &self[value];
        write!(f, "  ")?;
        if node.ty != Ty::Void {
            write!(f, "v{}: {:?} = ", value.0, node.ty)?;
        }
        match node.op {
            Op::Load(access) => write!(f, "Load {:?}@{}", access.kind, access.offset)?,
            Op::Store(access) => write!(f, "Store {:?}@{}", access.kind, access.offset)?,
            Op::MarkCard(_) => write!(f, "MarkCard")?,
            op => write!(f, "{op:?}")?,
        }
        self.write_values(f, &node.args)?;
        if let Some(site) = node.site {
            write!(f, "  ; {:?}", self[site].resume)?;
            for frame in self.frames_from(self[site].frame) {
                write!(f, " [{:x}@{}", self[frame].method.0, self[frame].bci)?;
                self.write_values(f, self.values_of(frame))?;
                write!(f, "]")?;
            }
        }
        writeln!(f)
    }
}

impl Display for Graph {
    fn fmt(&self, f: &mut Formatter) -> Result {
        for (number, block) in self.blocks.iter().enumerate() {
            let [preds, succs] = [&block.preds, &block.succs].map(|ids| ids.iter().map(|id| id.0).collect::<Vec<_>>());
            writeln!(f, "b{number}: from {preds:?} to {succs:?}, frequency {:.3}", block.frequency)?;
            block.phis.iter().chain(&block.nodes).try_for_each(|&value| self.write_node(f, value))?;
        }
        Ok(())
    }
}
