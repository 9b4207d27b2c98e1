//! Which classes have their assertions enabled.

use super::{fill, string_array};
use crate::boundary::jvm;
use phin_classfile::descriptor::Kind;
use phin_classfile::mutf8;
use phin_options::AssertionDirective;
use phin_vm::{Handle, JResult, KnownClass, KnownField, Reference, Thread, vm};

const DIRECTIVES: &str = "java/lang/AssertionStatusDirectives";

pub(super) fn assertion_status(t: &mut Thread, class: Handle) -> JResult<bool> {
    let class = t.class_of_mirror(class);
    Ok(class.file().is_some() && vm().options.assertions.enabled(class.name(), class.loader().is_boot()))
}

jvm! {
    fn JVM_DesiredAssertionStatus(t, _unused: Handle, class: Handle) -> bool {
        assertion_status(t, class)
    }

    fn JVM_AssertionStatusDirectives(t, _unused: Handle) -> Handle {
        let (assertions, class) = (&vm().options.assertions, KnownClass::new(DIRECTIVES).initialised(t)?);
        let directives = t.new_instance(class)?;
        fill_directives(t, directives, ["classes", "classEnabled"], &assertions.classes)?;
        fill_directives(t, directives, ["packages", "packageEnabled"], &assertions.packages)?;
        t.get(directives).set(&KnownField::<u8>::new(DIRECTIVES, "deflt"), assertions.user_default.into());
        Ok(directives)
    }
}

fn fill_directives(
    t: &mut Thread,
    directives: Handle,
    fields: [&'static str; 2],
    list: &[AssertionDirective],
) -> JResult<()> {
    let [names_field, enabled_field] = fields.map(|field| KnownField::<Reference>::new(DIRECTIVES, field));
    let (names, enabled): (Vec<_>, Vec<_>) =
        list.iter().map(|directive| (mutf8::from_str(&directive.name), u8::from(directive.enabled))).unzip();
    fill(t, directives, &names_field, |t| string_array(t, &names))?;
    fill(t, directives, &enabled_field, |t| t.new_array_of(Kind::Boolean, &enabled))
}
