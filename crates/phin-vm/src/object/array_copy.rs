//! `System.arraycopy`, with its checks and messages.

use crate::{Handle, JResult, Obj, Thread, errors};
use phin_classfile::descriptor::Kind;

impl Thread {
    /// `System.arraycopy`.
    pub fn copy_array(&mut self, source: Handle, start: i32, target: Handle, to_start: i32, count: i32) -> JResult<()> {
        if source.is_null() || target.is_null() {
            return Err(self.throw_null_pointer());
        }
        copy_array(self.get(source), start, self.get(target), to_start, count)
            .map_err(|(error, message)| self.throw_detailed(error, format!("arraycopy: {message}")))
    }
}

type Refusal = (&'static str, String);

#[inline]
fn copy_array(source: Obj<'_>, start: i32, target: Obj<'_>, to_start: i32, count: i32) -> Result<(), Refusal> {
    let (from_class, to_class) = (source.class(), target.class());
    let kind = match (from_class.element_kind(), to_class.element_kind()) {
        (Some(from), Some(to)) if from == to => from,
        _ => return Err(mismatch(source, target)),
    };
    let fits = |start: i32, array: Obj<'_>| start >= 0 && start as usize + count as usize <= array.length();
    if count < 0 || !fits(start, source) || !fits(to_start, target) {
        return Err(out_of_bounds(kind, [(start, source), (to_start, target)], count));
    }
    let (start, to_start, count) = (start as usize, to_start as usize, count as usize);
    if from_class.is_subtype_of(to_class) {
        source.copy_elements(start, target, to_start, count);
        return Ok(());
    }
    let [from, to] = [from_class, to_class].map(|class| class.component().expect("an array has a component"));
    for index in 0..count {
        let element = source.element(start + index);
        if !element.is_null() && !element.is_instance_of(to) {
            let (from_name, to_name) = (from.external_name(), to.external_name());
            return Err((
                errors::ARRAY_STORE,
                match to.is_subtype_of(from) {
                    false => format!("type mismatch: can not copy {from_name}[] into {to_name}[]"),
                    true => format!(
                        "element type mismatch: can not cast one of the elements of {from_name}[] to the type of the \
                     destination array, {to_name}"
                    ),
                },
            ));
        }
        target.set_element(to_start + index, element);
    }
    Ok(())
}

fn element_name(kind: Kind) -> &'static str {
    if kind == Kind::Reference { "object array" } else { kind.name() }
}

#[cold]
fn mismatch(source: Obj<'_>, target: Obj<'_>) -> Refusal {
    let message = match (source.class().element_kind(), target.class().element_kind()) {
        (None, _) => format!("source type {} is not an array", source.class().external_name()),
        (_, None) => format!("destination type {} is not an array", target.class().external_name()),
        (Some(from), Some(to)) => {
            format!("type mismatch: can not copy {}[] into {}[]", element_name(from), element_name(to))
        }
    };
    (errors::ARRAY_STORE, message)
}

#[cold]
fn out_of_bounds(kind: Kind, ends: [(i32, Obj<'_>); 2], count: i32) -> Refusal {
    let sides = || ["source", "destination"].into_iter().zip(ends);
    let describe = |which: String, index: i64, array: Obj<'_>| {
        format!("{which} index {index} out of bounds for {}[{}]", element_name(kind), array.length())
    };
    let negative = sides()
        .find(|(_, (start, _))| *start < 0)
        .map(|(side, (start, array))| describe(side.into(), start.into(), array));
    let past_end = sides().find_map(|(side, (start, array))| {
        let end = i64::from(start) + i64::from(count);
        (count >= 0 && end > array.length() as i64).then(|| describe(format!("last {side}"), end, array))
    });
    (errors::ARRAY_INDEX, negative.or(past_end).unwrap_or_else(|| format!("length {count} is negative")))
}
