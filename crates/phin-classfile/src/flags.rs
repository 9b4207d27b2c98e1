//! Access and property flags of classes, fields and methods (JVMS 4.1, 4.5, 4.6).

use std::ops::{BitAnd, BitOr};

/// A set of `ACC_` flags. Some bits mean different things on classes, fields and methods.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct AccessFlags(pub u16);

macro_rules! flags {
    ($($name:ident $test:ident $bit:literal)*) => {
        impl AccessFlags {$(
            pub const $name: Self = Self($bit);

            #[inline]
            pub const fn $test(self) -> bool {
                self.contains(Self::$name)
            }
        )*}
    };
}

flags! {
    PUBLIC is_public 0x0001
    PRIVATE is_private 0x0002
    PROTECTED is_protected 0x0004
    STATIC is_static 0x0008
    FINAL is_final 0x0010
    SUPER is_super 0x0020
    SYNCHRONIZED is_synchronized 0x0020
    VOLATILE is_volatile 0x0040
    BRIDGE is_bridge 0x0040
    TRANSIENT is_transient 0x0080
    VARARGS is_varargs 0x0080
    NATIVE is_native 0x0100
    INTERFACE is_interface 0x0200
    ABSTRACT is_abstract 0x0400
    STRICT is_strict 0x0800
    SYNTHETIC is_synthetic 0x1000
    ANNOTATION is_annotation 0x2000
    ENUM is_enum 0x4000
    MODULE is_module 0x8000
}

impl AccessFlags {
    pub const NONE: Self = Self(0);
    pub(crate) const OF_FIELDS: Self = Self(0x50df);
    pub(crate) const OF_METHODS: Self = Self(0x1dff);
    const OF_CLASSES: Self = Self(0x7631);

    /// What the flags in a row of `InnerClasses` mean.
    pub(crate) fn of_inner_class(bits: u16, major: u16) -> Self {
        Self::of_class(bits, major) | Self(bits) & (Self::PRIVATE | Self::PROTECTED | Self::STATIC)
    }

    /// What the flags of a class mean in a file of version `major`.
    pub(crate) fn of_class(bits: u16, major: u16) -> Self {
        let flags = Self(bits) & if major >= 53 { Self::OF_CLASSES | Self::MODULE } else { Self::OF_CLASSES };
        // Old compilers left ACC_ABSTRACT off interfaces.
        if flags.is_interface() && major < 50 { flags | Self::ABSTRACT } else { flags }
    }

    #[inline]
    pub const fn bits(self) -> u16 {
        self.0
    }

    /// Whether all of `other` are set.
    #[inline]
    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    /// Whether any of `other` is set.
    #[inline]
    pub const fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    #[inline]
    pub const fn is_package_private(self) -> bool {
        !(self.is_public() || self.is_private() || self.is_protected())
    }
}

impl BitOr for AccessFlags {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for AccessFlags {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}
