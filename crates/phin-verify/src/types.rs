//! Verification types (JVMS 4.10.1.2), in one word each. Classes are numbered by the [`Context`](crate::Context).

use phin_classfile::descriptor::{Kind, ValueType};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u16)]
pub(crate) enum Base {
    /// Unusable; also the result of a void method.
    Top,
    Int,
    Float,
    Long,
    Double,
    /// The second slot of a long or double.
    LongHigh,
    DoubleHigh,
    // These four occur only as array elements and declared results.
    Boolean,
    Byte,
    Char,
    Short,
    Null,
    Object,
    UninitialisedThis,
    Uninitialised,
    ReturnAddress,
}

/// `base`, or an array of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, align(8))]
pub(crate) struct Type {
    pub base: Base,
    pub dimensions: u16,
    /// The class of an `Object`, the bci of the `new` of an `Uninitialised`, or the subroutine of a `ReturnAddress`.
    pub id: u32,
}

/// Classes that have the same number in every context.
pub(crate) const WELL_KNOWN: [&[u8]; 8] = [
    b"java/lang/Object",
    b"java/lang/String",
    b"java/lang/Throwable",
    b"java/lang/Cloneable",
    b"java/io/Serializable",
    b"java/lang/Class",
    b"java/lang/invoke/MethodType",
    b"java/lang/invoke/MethodHandle",
];

pub(crate) const MAX_DIMENSIONS: u16 = 255;

impl Type {
    pub const TOP: Self = Self::plain(Base::Top);
    pub const INT: Self = Self::plain(Base::Int);
    pub const FLOAT: Self = Self::plain(Base::Float);
    pub const LONG: Self = Self::plain(Base::Long);
    pub const DOUBLE: Self = Self::plain(Base::Double);
    pub const NULL: Self = Self::plain(Base::Null);
    pub const UNINITIALISED_THIS: Self = Self::plain(Base::UninitialisedThis);

    pub const OBJECT: Self = Self::class(0);
    pub const STRING: Self = Self::class(1);
    pub const THROWABLE: Self = Self::class(2);
    pub const CLONEABLE: Self = Self::class(3);
    pub const SERIALIZABLE: Self = Self::class(4);
    pub const CLASS: Self = Self::class(5);
    pub const METHOD_TYPE: Self = Self::class(6);
    pub const METHOD_HANDLE: Self = Self::class(7);

    const fn plain(base: Base) -> Self {
        Self { base, dimensions: 0, id: 0 }
    }

    pub const fn class(id: u32) -> Self {
        Self { base: Base::Object, dimensions: 0, id }
    }

    pub const fn uninitialised(new: usize) -> Self {
        Self { base: Base::Uninitialised, dimensions: 0, id: new as u32 }
    }

    pub const fn return_address(subroutine: usize) -> Self {
        Self { base: Base::ReturnAddress, dimensions: 0, id: subroutine as u32 }
    }

    /// Any reference gives `Object`.
    #[inline]
    pub const fn of_kind(kind: Kind) -> Self {
        Self::plain(match kind {
            Kind::Boolean => Base::Boolean,
            Kind::Byte => Base::Byte,
            Kind::Char => Base::Char,
            Kind::Short => Base::Short,
            Kind::Int => Base::Int,
            Kind::Long => Base::Long,
            Kind::Float => Base::Float,
            Kind::Double => Base::Double,
            Kind::Reference => Base::Object,
            Kind::Void => Base::Top,
        })
    }

    #[inline]
    pub const fn of_value(value: ValueType) -> Self {
        Self::of_kind(value.kind())
    }

    /// What a value of this declared type is on the stack.
    #[inline]
    pub fn widened(self) -> Self {
        match self {
            Self { base: Base::Boolean | Base::Byte | Base::Char | Base::Short, dimensions: 0, .. } => Self::INT,
            _ => self,
        }
    }

    /// The second slot, if the type takes two.
    #[inline]
    pub fn high_half(self) -> Option<Self> {
        match self {
            Self::LONG => Some(Self::plain(Base::LongHigh)),
            Self::DOUBLE => Some(Self::plain(Base::DoubleHigh)),
            _ => None,
        }
    }

    /// The slots of a value of this type.
    #[inline]
    pub fn slots(self) -> impl Iterator<Item = Self> {
        [self].into_iter().chain(self.high_half())
    }

    #[inline]
    pub fn size(self) -> usize {
        1 + usize::from(self.is_wide())
    }

    #[inline]
    pub fn is_wide(self) -> bool {
        self.high_half().is_some()
    }

    #[inline]
    pub fn is_high_half(self) -> bool {
        matches!(self.base, Base::LongHigh | Base::DoubleHigh)
    }

    #[inline]
    pub fn is_array(self) -> bool {
        self.dimensions > 0
    }

    #[inline]
    pub fn is_class(self) -> bool {
        self.base == Base::Object && !self.is_array()
    }

    /// Null, a class or an array.
    #[inline]
    pub fn is_reference(self) -> bool {
        self.is_array() || matches!(self.base, Base::Null | Base::Object)
    }

    #[inline]
    pub fn is_uninitialised(self) -> bool {
        matches!(self.base, Base::UninitialisedThis | Base::Uninitialised)
    }

    /// Whether every array is one.
    pub fn is_array_interface(self) -> bool {
        self == Self::CLONEABLE || self == Self::SERIALIZABLE
    }

    #[inline]
    pub fn with_dimensions(self, dimensions: u16) -> Self {
        Self { dimensions, ..self }
    }

    #[inline]
    pub fn array(self) -> Self {
        self.with_dimensions(self.dimensions.saturating_add(1))
    }

    /// What an array load of `kind` gives, or `None` if this is no such array. Null is an array of any kind.
    #[inline]
    pub fn element(self, kind: Kind) -> Option<Self> {
        if self == Self::NULL {
            return Some(if kind == Kind::Reference { self } else { Self::of_kind(kind).widened() });
        }
        let component = self.with_dimensions(self.dimensions.checked_sub(1)?);
        let fits = match kind {
            Kind::Reference => component.is_reference(),
            Kind::Byte if component == Self::plain(Base::Boolean) => true,
            _ => component == Self::of_kind(kind),
        };
        fits.then(|| component.widened())
    }
}
