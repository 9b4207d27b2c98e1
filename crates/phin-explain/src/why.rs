//! `phin why`: where a class or resource comes from, or why it does not, and who needs it.

use phin_classfile::descriptor::{class_name, dimensions, external_name};
use phin_classfile::{ClassFile, Constant, CpIndex, mutf8};

use crate::check::failure_to_link;
use crate::supply::services::service_files;
use crate::supply::{Launch, LoaderId, NearMisses, SearchPath, Source, Supplier};
use crate::text::{Page, class_file_name, counted, internal_name, lossy};

const MOST_LISTED: usize = 10;
const RESOURCE_EXTENSIONS: &str = "xml properties yml yaml json txt conf html sql";

pub struct Answer {
    pub is_found: bool,
    pub text: String,
}

/// What was asked for.
struct Subject {
    file: Vec<u8>,
    /// The internal name, if it is a class.
    class: Option<Vec<u8>>,
    shown: String,
}

impl Subject {
    fn class(name: &str) -> Self {
        let class = internal_name(&mutf8::from_str(name));
        Self { file: class_file_name(&class), shown: external_name(&class), class: Some(class) }
    }

    /// `a.b.C`, `a/b/C` and `a/b/C.class` are a class. `log.xml` could be either, and is whichever exists.
    fn of(name: &str, exists: impl Fn(&[u8]) -> bool) -> Self {
        let name = name.trim_start_matches('/');
        if let Some(class) = name.strip_suffix(".class") {
            return Self::class(class);
        }
        let (class, resource) = (Self::class(name), Self { file: name.into(), class: None, shown: name.to_owned() });
        let has_extension = name.rsplit_once('.').is_some_and(|(_, last)| {
            name.contains(['/', '-']) || RESOURCE_EXTENSIONS.split(' ').any(|known| known == last)
        });
        if !exists(&class.file) && (exists(&resource.file) || has_extension) { resource } else { class }
    }
}

/// `all` lifts the limit on the length of lists. `progress` hears how many classes have been read.
pub fn why(path: &SearchPath, launch: &Launch, name: &str, all: bool, progress: &mut dyn FnMut(usize)) -> Answer {
    let exists = |file: &[u8]| launch.loaders.iter().any(|&loader| path.supplier(loader, file).is_some());
    let (subject, limit) = (Subject::of(name, exists), if all { usize::MAX } else { MOST_LISTED });
    let (mut page, near_misses) = (Page::default(), NearMisses::new(path));
    for &loader in &launch.loaders {
        let winner = path.supplier(loader, &subject.file);
        let viewpoint =
            if launch.loaders.len() > 1 { format!("For {}, ", path.loader(loader).name) } else { String::new() };
        page.gap();
        match &winner {
            Some(winner) => {
                page.line(0, format!("{viewpoint}{} comes from {}", subject.shown, described(path, winner, &subject)))
            }
            None => page.line(0, format!("{viewpoint}{} is not found", subject.shown)),
        }
        if let Some(failure) =
            winner.as_ref().and(subject.class.as_ref()).and_then(|class| failure_to_link(path, loader, class))
        {
            page.line(0, format!("but it cannot be linked: {failure}"));
        }
        section(&mut page, "Delegation", usize::MAX, walk(path, loader, &subject, winner.as_ref(), limit));
        if let Some(winner) = &winner {
            section(&mut page, "Other copies", limit, other_copies(path, loader, &subject, winner));
            let ignored = path.entries().flat_map(|(_, entry)| entry.ignored_versions(&subject.file));
            section(&mut page, "Notes", limit, ignored.collect());
        } else {
            let misses = near_misses.of(loader, &subject.file);
            let fix = misses.iter().find_map(|miss| miss.fix.clone());
            section(&mut page, "Near misses", usize::MAX, misses.into_iter().map(|miss| miss.fact).collect());
            section(&mut page, "Fix", 1, fix.into_iter().collect());
        }
    }
    section(&mut page, "Needed by", limit, dependents(path, &subject, progress));
    Answer { is_found: exists(&subject.file), text: page.finish() }
}

fn section(page: &mut Page, heading: &str, limit: usize, lines: Vec<String>) {
    if !lines.is_empty() {
        page.gap();
        page.line(0, format!("{heading}:"));
        page.list(2, limit, lines);
    }
}

fn described(path: &SearchPath, copy: &Supplier, subject: &Subject) -> String {
    let place = path.place(copy.source, &subject.file);
    if copy.stored == subject.file {
        place.to_string()
    } else {
        format!("{place}, as {} (Multi-Release)", lossy(&copy.stored))
    }
}

/// Each loader in the order in which it searches, up to the one that succeeds.
fn walk(
    path: &SearchPath,
    loader: LoaderId,
    subject: &Subject,
    winner: Option<&Supplier>,
    limit: usize,
) -> Vec<String> {
    let source = winner.map(|winner| winner.source);
    let verdict = |is_here| if is_here { "found" } else { "no" };
    let mut lines = vec![format!(
        "JDK {} (bootstrap and {} loaders): {}",
        path.release(),
        if path.release() > 8 { "platform" } else { "extension" },
        verdict(source == Some(Source::Jdk))
    )];
    for loader in path
        .delegation(loader, &subject.file)
        .into_iter()
        .map(|id| path.loader(id))
        .filter(|_| source != Some(Source::Jdk))
    {
        let position = loader.entries.iter().position(|&id| Some(Source::Entry(id)) == source);
        let order = if loader.child_first { " (child-first)" } else { "" };
        lines.push(format!("loader '{}'{order}: {}", loader.name, verdict(position.is_some())));
        let missed = &loader.entries[..position.unwrap_or(loader.entries.len())];
        lines.extend(missed.iter().take(limit).map(|&id| format!("  {}: no", path.entry(id).label)));
        lines.extend(
            (missed.len() > limit)
                .then(|| format!("  {}: no", counted(missed.len() - limit, "more entry", "more entries"))),
        );
        if let Some(position) = position {
            lines.push(format!("  {}: found", path.entry(loader.entries[position]).label));
            break;
        }
    }
    lines
}

fn other_copies(path: &SearchPath, loader: LoaderId, subject: &Subject, winner: &Supplier) -> Vec<String> {
    let describe = |copy: Supplier| {
        let standing =
            match (path.why_hidden(copy.source, &subject.file), path.unordered_group(winner.source, copy.source)) {
                (Some(reason), _) => format!("is ignored ({reason})"),
                (None, Some(group)) => format!("is shadowed here, though the order of {group} is unspecified,"),
                (None, None) if subject.class.is_none() => "is shadowed, except for getResources,".to_owned(),
                (None, None) => "is shadowed".to_owned(),
            };
        format!("{} {standing} and {}", described(path, &copy, subject), path.difference(winner, &copy))
    };
    path.copies(loader, &subject.file).filter(|copy| copy != winner).map(describe).collect()
}

/// The classes and service files that name the subject, the strongest ties first.
fn dependents(path: &SearchPath, subject: &Subject, progress: &mut dyn FnMut(usize)) -> Vec<String> {
    let (mut found, mut count) = (Vec::new(), 0);
    for (id, entry) in path.entries() {
        for class in entry.classes().into_iter().filter(|class| Some(class) != subject.class.as_ref()) {
            count += 1;
            progress(count);
            let copy =
                path.supplier(entry.loader, &class_file_name(&class)).filter(|copy| copy.source == Source::Entry(id));
            if let Some((rank, tie)) = copy.and_then(|copy| path.outline(&copy)).and_then(|file| tie(&file, subject)) {
                found.push((rank, format!("{} in {} {tie}", external_name(&class), entry.place())));
            }
        }
        for file in service_files(entry).unwrap_or_default() {
            if file.providers.iter().any(|(_, provider)| Some(provider) == subject.class.as_ref()) {
                found.push((0, format!("{} in {} lists it", file.name, entry.place())));
            }
        }
    }
    found.sort_by_key(|&(rank, _)| rank);
    found.into_iter().map(|(_, line)| line).collect()
}

fn tie(file: &ClassFile, subject: &Subject) -> Option<(u8, &'static str)> {
    let constants = || (1..file.constant_count()).map(|index| file.constant(CpIndex(index as u16)));
    let is_named = |constant| matches!(constant, Constant::String(text) if text.strip_prefix(b"/").unwrap_or(text) == subject.shown.as_bytes());
    let in_string = || constants().any(is_named).then_some((3, "names it in a string"));
    let Some(class) = subject.class.as_deref() else { return in_string() };
    let is_subject =
        |name: &[u8]| name == class || name.starts_with(b"[") && class_name(&name[dimensions(name)..]) == Some(class);
    let descriptor = [b"L", class, b";"].concat();
    let mentions = |text: &[u8]| {
        text.ends_with(&descriptor)
            || text.starts_with(b"(") && text.windows(descriptor.len()).any(|part| part == descriptor)
    };
    if file.super_name() == Some(class) {
        Some((0, "extends it"))
    } else if file.interfaces().any(|interface| interface == class) {
        Some((0, "implements it"))
    } else if constants().any(|constant| matches!(constant, Constant::Class(name) if is_subject(name))) {
        Some((1, "uses it"))
    } else if constants().any(|constant| matches!(constant, Constant::Utf8(text) if mentions(text))) {
        Some((2, "has it in a signature or annotation"))
    } else {
        in_string()
    }
}
