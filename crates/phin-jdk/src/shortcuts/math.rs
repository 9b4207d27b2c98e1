//! The functions of `Math` that may differ from `StrictMath`'s in the last bit, as HotSpot's do.

use phin_vm::execution::NativeTable;
use phin_vm::execution::leaves::math;
use phin_vm::natives;

pub(super) static MATH: NativeTable = natives! { "java/lang/Math";
    leaf "sin" "(D)D" => |x: f64| math::sin(x);
    leaf "cos" "(D)D" => |x: f64| math::cos(x);
    leaf "tan" "(D)D" => |x: f64| math::tan(x);
    leaf "exp" "(D)D" => |x: f64| math::exp(x);
    leaf "log" "(D)D" => |x: f64| math::log(x);
    leaf "log10" "(D)D" => |x: f64| math::log10(x);
    leaf "pow" "(DD)D" => |base: f64, exponent: f64| math::pow(base, exponent);
};
