//! The VM's half of `java.lang.invoke`.
//!
//! Method handles run on the JDK's own `LambdaForm`s. The VM resolves `MemberName`s for them, and asks
//! `MethodHandleNatives` for the meaning of each dynamic call site, signature polymorphic call and handle constant.

mod call_sites;
mod constants;
mod member_name;
mod native_linking;
mod natives;
mod polymorphic;
mod resolve;
mod types;

pub use call_sites::link_call_site;
pub use constants::create_constant;
pub use member_name::{frame_flags, init_member_name, method_of_member_name};
pub use natives::NATIVES;
pub use polymorphic::link_polymorphic;
pub use types::kinds_of;

const UPCALLS: &str = "java/lang/invoke/MethodHandleNatives";
