//! What is known about a frame. Whatever is not listed is unknown, so forgetting is always safe.

use crate::check::class::Class;

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) enum Value<'w> {
    #[default]
    Unknown,
    Int(i32),
    Null,
    Text(&'w [u8]),
    Class(Class<'w>),
    /// Some reference other than null.
    Object,
}

impl Value<'_> {
    pub fn is_null(self) -> Option<bool> {
        match self {
            Self::Unknown | Self::Int(_) => None,
            _ => Some(self == Self::Null),
        }
    }

    pub fn join(self, other: Self) -> Self {
        match (self.is_null(), other.is_null()) {
            _ if self == other => self,
            (Some(false), Some(false)) => Self::Object,
            _ => Self::Unknown,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Variable {
    Local(u16),
    /// A field of the class, within one of its initialisers.
    Field(usize),
}

/// Only so many values are tracked, which bounds the size of a frame and how often it can change.
const MOST_TRACKED: usize = 32;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Frame<'w> {
    /// The top of the operand stack.
    stack: Vec<Value<'w>>,
    variables: Vec<(Variable, Value<'w>)>,
}

impl<'w> Frame<'w> {
    pub fn push(&mut self, value: Value<'w>) {
        if self.stack.len() == MOST_TRACKED {
            self.stack.remove(0);
        }
        self.stack.push(value);
    }

    pub fn pop(&mut self) -> Value<'w> {
        self.stack.pop().unwrap_or_default()
    }

    /// The deepest first.
    pub fn pop_many(&mut self, count: usize) -> Vec<Value<'w>> {
        let mut values: Vec<_> = (0..count).map(|_| self.pop()).collect();
        values.reverse();
        values
    }

    pub fn forget_stack(&mut self) {
        self.stack.clear();
    }

    pub fn get(&self, variable: Variable) -> Value<'w> {
        self.variables.iter().find(|(known, _)| *known == variable).map_or(Value::Unknown, |&(_, value)| value)
    }

    pub fn set(&mut self, variable: Variable, value: Value<'w>) {
        self.variables.retain(|(known, _)| *known != variable);
        if value != Value::Unknown && self.variables.len() < MOST_TRACKED {
            self.variables.push((variable, value));
        }
    }

    /// Keeps what holds in both frames.
    pub fn join(&self, other: &Self) -> Self {
        let tops = self.stack.iter().rev().zip(other.stack.iter().rev());
        let variables = self.variables.iter().map(|&(variable, value)| (variable, value.join(other.get(variable))));
        Self {
            stack: tops.map(|(a, b)| a.join(*b)).rev().collect(),
            variables: variables.filter(|(_, value)| *value != Value::Unknown).collect(),
        }
    }
}
