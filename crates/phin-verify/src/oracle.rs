//! The questions that verification asks about other classes.
//!
//! Questions hold only names and answers only numbers. A cache can therefore record them, ask them again in order,
//! and skip verification if every answer is the same: the same classes get loaded either way.

use phin_classfile::MemberKey;
use phin_link::{Class, ancestry, lookup_field, lookup_method};

/// A class, never an array: the one that the verified class's loader gives for `name`, or a superclass of that. A
/// superclass is not named directly, since its name may mean another class to this loader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ClassRef<'a> {
    pub name: &'a [u8],
    /// How many superclasses up.
    pub height: u32,
}

/// Answering loads each class that is mentioned, in order, unless noted. It neither links nor initialises them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Question<'a> {
    IsInterface(ClassRef<'a>),
    /// Whether the first class is the second or extends it.
    IsSubclass(ClassRef<'a>, ClassRef<'a>),
    /// How far above the first class lies its nearest superclass in common with the second. `No` means `Object`.
    CommonSuperclass(ClassRef<'a>, ClassRef<'a>),
    /// Whether a superclass of the verified class has this name. Loads nothing.
    HasSuperclassNamed(&'a [u8]),
    /// Whether the verified class extends `class`, in which the name and descriptor mean a protected member of another
    /// run-time package (JVMS 4.10.1.8). The descriptor tells a field from a method.
    IsForeignProtected {
        class: &'a [u8],
        name: &'a [u8],
        descriptor: &'a [u8],
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Answer {
    No,
    Yes,
    Height(u32),
}

impl From<bool> for Answer {
    fn from(yes: bool) -> Self {
        if yes { Self::Yes } else { Self::No }
    }
}

pub trait Oracle {
    type Error;

    fn ask(&mut self, question: Question<'_>) -> Result<Answer, Self::Error>;
}

/// Answers from real classes.
pub struct LoadingOracle<C, F> {
    class: C,
    load: F,
}

impl<C: Class, E, F: FnMut(&[u8]) -> Result<C, E>> LoadingOracle<C, F> {
    /// `load` loads a name through the defining loader of `class`, the one being verified, without access checks. It
    /// is never asked for an array or for `class` itself, and its error is usually a `NoClassDefFoundError`.
    pub fn new(class: C, load: F) -> Self {
        Self { class, load }
    }

    fn resolve(&mut self, ClassRef { name, height }: ClassRef<'_>) -> Result<C, E> {
        let named = if name == self.class.name() { self.class } else { (self.load)(name)? };
        Ok(ancestry(named).take(height as usize + 1).last().unwrap_or(named))
    }

    fn is_foreign_protected(&self, superclass: C, key: &MemberKey<'_>) -> bool {
        let member = if key.descriptor().starts_with(b"(") {
            lookup_method(superclass, key).map(|method| (method.class, method.method().flags()))
        } else {
            lookup_field(superclass, key).map(|field| (field.class, field.field().flags()))
        };
        member.is_some_and(|(holder, flags)| flags.is_protected() && !self.class.same_package(holder))
    }
}

impl<C: Class, E, F: FnMut(&[u8]) -> Result<C, E>> Oracle for LoadingOracle<C, F> {
    type Error = E;

    fn ask(&mut self, question: Question<'_>) -> Result<Answer, E> {
        Ok(match question {
            Question::IsInterface(class) => self.resolve(class)?.flags().is_interface().into(),
            Question::IsSubclass(class, other) => is_subclass(self.resolve(class)?, self.resolve(other)?).into(),
            Question::CommonSuperclass(class, other) => {
                let (class, other) = (self.resolve(class)?, self.resolve(other)?);
                let mut below_object = ancestry(class).take_while(|class| class.superclass().is_some());
                let height = below_object.position(|superclass| is_subclass(other, superclass));
                height.map_or(Answer::No, |height| Answer::Height(height as u32))
            }
            Question::HasSuperclassNamed(name) => ancestry(self.class).skip(1).any(|class| class.name() == name).into(),
            Question::IsForeignProtected { class, name, descriptor } => {
                let superclass = self.resolve(ClassRef { name: class, height: 0 })?;
                let key = MemberKey::new(name, descriptor);
                (is_subclass(self.class, superclass) && self.is_foreign_protected(superclass, &key)).into()
            }
        })
    }
}

fn is_subclass<C: Class>(class: C, other: C) -> bool {
    class == other || !other.flags().is_interface() && class.is_subtype_of(other)
}
