//! The hooks through which the JDK asks for objects from an archive. There is none, so it builds them all.

use phin_vm::execution::NativeTable;
use phin_vm::{Obj, natives};

pub(super) static CDS: NativeTable = natives! { "jdk/internal/misc/CDS";
    leaf "isDumpingClassList0" "()Z" => || false;
    leaf "isDumpingArchive0" "()Z" => || false;
    leaf "isSharingEnabled0" "()Z" => || false;
    leaf "getRandomSeedForDumping" "()J" => || 0i64;
    leaf "initializeFromArchive" "(Ljava/lang/Class;)V" => |_: Obj<'_>| ();
};
