//! Floating-point functions. Those of `Math` are correctly rounded, which is more than their specification asks.
//!
//! Baseline code calls the same `Math` functions, so a result never depends on the tier.

pub(crate) extern "C" fn float_remainder(dividend: f32, divisor: f32) -> f32 {
    dividend % divisor
}

pub(crate) extern "C" fn double_remainder(dividend: f64, divisor: f64) -> f64 {
    dividend % divisor
}

macro_rules! functions {
    ($($name:ident = $function:ident),*) => {
        $(pub extern "C" fn $name(x: f64) -> f64 {
            pxfm::$function(x)
        })*

        pub(crate) fn named(name: &[u8]) -> Option<*const ()> {
            let all = [("pow", pow as *const ()), $((stringify!($name), $name as *const ())),*];
            all.into_iter().find(|function| function.0.as_bytes() == name).map(|function| function.1)
        }
    };
}

functions!(sin = f_sin, cos = f_cos, tan = f_tan, exp = f_exp, log = f_log, log10 = f_log10);

/// Unlike C, Java makes no exception for a base of 1 or -1.
pub extern "C" fn pow(base: f64, exponent: f64) -> f64 {
    if !exponent.is_finite() && base.abs() == 1.0 { f64::NAN } else { pxfm::f_pow(base, exponent) }
}
