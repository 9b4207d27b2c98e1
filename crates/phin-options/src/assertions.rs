//! `-ea`, `-da`, `-esa` and `-dsa` (JLS 14.10).

use crate::text::{lossy, split};

#[derive(Clone, Debug, Default)]
pub struct Assertions {
    /// The status of classes that no directive names, outside the boot loader.
    pub user_default: bool,
    /// The same for the boot loader's classes.
    pub system_default: bool,
    /// In command-line order, so that a later one overrides an earlier.
    pub classes: Vec<AssertionDirective>,
    /// Likewise. Each covers its subpackages too. The unnamed package has an empty name.
    pub packages: Vec<AssertionDirective>,
}

#[derive(Clone, Debug)]
pub struct AssertionDirective {
    /// With dots.
    pub name: String,
    pub enabled: bool,
}

impl Assertions {
    /// Whether assertions are on in the class `name`, which may be written with slashes or dots.
    pub fn enabled(&self, name: &[u8], is_boot_class: bool) -> bool {
        let default = if is_boot_class { self.system_default } else { self.user_default };
        if self.classes.is_empty() && self.packages.is_empty() {
            return default;
        }
        let status = |directives: &[AssertionDirective], name: &str| {
            directives.iter().rfind(|directive| directive.name == name).map(|directive| directive.enabled)
        };
        let name = lossy(name).replace('/', ".");
        let package = name.rsplit_once('.').map_or("", |(package, _)| package);
        let mut enclosing = std::iter::successors(Some(package), |inner| Some(inner.rsplit_once('.')?.0));
        status(&self.classes, &name)
            .or_else(|| enclosing.find_map(|package| status(&self.packages, package)))
            .unwrap_or(default)
    }

    /// Applies `option` if it is about assertions, and tells whether it was.
    pub(crate) fn apply(&mut self, option: &[u8]) -> bool {
        let (switch, scope) = split(option, b':');
        let enabled = switch.starts_with(b"-e");
        match (switch, scope) {
            (b"-esa" | b"-enablesystemassertions" | b"-dsa" | b"-disablesystemassertions", None) => {
                self.system_default = enabled;
            }
            (b"-ea" | b"-enableassertions" | b"-da" | b"-disableassertions", _) => {
                let scope = lossy(scope.unwrap_or_default()).replace('/', ".");
                match scope.strip_suffix("...") {
                    Some(package) => self.packages.push(AssertionDirective { name: package.into(), enabled }),
                    None if scope.is_empty() => self.user_default = enabled,
                    None => self.classes.push(AssertionDirective { name: scope, enabled }),
                }
            }
            _ => return false,
        }
        true
    }
}
