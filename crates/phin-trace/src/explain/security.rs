//! Sealing and signature errors, whose messages name neither the jars nor the files at fault.

use phin_explain::supply::Entry;

use super::{Explainer, MOST_NAMED, file_of, listed};
use crate::record::{Fault, Subject};
use crate::report::Problem;

/// The package of `sealing violation: package a.b is sealed`, or of `class "a.b.C"'s signer information ...`.
fn package_in(message: &str) -> Option<&str> {
    match message.strip_prefix("class \"") {
        Some(rest) => Some(rest.split('"').next()?.rsplit_once('.').map_or("", |(package, _)| package)),
        None => message.split("package ").nth(1)?.split([' ', ':']).next(),
    }
}

fn signers(entry: &Entry) -> String {
    let signing = entry.signing().map(|signing| listed(signing.signature_files.iter().cloned()));
    signing.map_or_else(|| "is not signed".to_owned(), |files| format!("is signed by {files}"))
}

impl Explainer<'_> {
    pub(super) fn security(&self, problem: &mut Problem, fault: &Fault) {
        let class = if let Subject::Class { name, .. } = &fault.refusal.subject { Some(name.as_str()) } else { None };
        problem.facts.extend(class.map(|class| format!("while loading {class}")));
        match package_in(&fault.exception.message) {
            Some(package) => self.split_package(problem, package, fault.exception.message.contains("seal")),
            None => self.broken_signature(problem, class, &fault.exception.message),
        }
    }

    fn split_package(&self, problem: &mut Problem, package: &str, is_sealing: bool) {
        let is_member = |name: &str| name.rsplit_once('.').map_or("", |(own, _)| own) == package;
        if let Some(first) = self.report.classes.iter().position(|class| is_member(&class.name)) {
            problem.facts.push(format!("the first class of the package was {}", self.describe(&self.party(first))));
        }
        let folder = package.replace('.', "/");
        for (_, entry) in self.mirror().into_iter().flat_map(|mirror| mirror.distinct_entries()) {
            let names = entry.classes().into_iter().map(|class| String::from_utf8_lossy(&class).replace('/', "."));
            let classes = listed(names.filter(|name| is_member(name)));
            let standing = match is_sealing {
                _ if classes.is_empty() => continue,
                true if entry.seals(folder.as_bytes()) => "seals the package in its manifest (Sealed: true)".to_owned(),
                true => "does not seal the package".to_owned(),
                false => signers(entry),
            };
            problem.facts.push(format!("{} {standing}, and has {classes}", entry.place()));
        }
        let alternative = if is_sealing { "unseal it" } else { "sign all of them alike" };
        problem.suggest(format!("take all of package {package} from one jar, or {alternative}"));
    }

    fn broken_signature(&self, problem: &mut Problem, class: Option<&str>, message: &str) {
        let files = [message.rsplit_once(" for ").map(|(_, file)| file.as_bytes().to_vec()), class.map(file_of)];
        let verdicts =
            self.mirror().into_iter().flat_map(|mirror| mirror.distinct_entries()).filter_map(|(_, entry)| {
                let (signing, file) = (entry.signing()?, files.iter().flatten().find_map(|file| entry.locate(file)));
                let bytes = file.as_ref().and_then(|file| entry.read(file).ok()).unwrap_or_default();
                let fault = signing.check(file.as_deref().unwrap_or_default(), &bytes).err();
                (file.is_some() || fault.is_some()).then_some((entry, fault))
            });
        for (entry, fault) in verdicts.take(MOST_NAMED) {
            let fault = fault.map(|fault| format!(", but has been changed or merged since: {fault}"));
            problem.facts.push(format!("{} {}{}", entry.place(), signers(entry), fault.unwrap_or_default()));
            problem.suggest(format!(
                "restore {0}; if it is a merged jar, leave META-INF/*.SF, *.RSA, *.DSA and *.EC out of it",
                entry.label
            ));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::package_in;

    #[test]
    fn finds_the_package_in_the_jdks_messages() {
        assert_eq!(package_in("sealing violation: package a.b is sealed"), Some("a.b"));
        assert_eq!(package_in("sealing violation: can't seal package a.b: already loaded"), Some("a.b"));
        assert_eq!(package_in("class \"a.b.C\"'s signer information does not match ... same package"), Some("a.b"));
        assert_eq!(package_in("SHA-256 digest error for a/B.class"), None);
    }
}
