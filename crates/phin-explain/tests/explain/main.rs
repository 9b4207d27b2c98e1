//! Tests of `check` and `why` on jars that the JDK's compiler builds.

mod agreement;
mod limits;
mod reports;
mod signatures;
mod support;
