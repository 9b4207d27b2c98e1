//! Names as text. They come from untrusted files, and must never steer a terminal.

use std::borrow::Cow;
use std::fmt::Write;

/// Control characters, and the invisible ones that reorder or hide their neighbours.
fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
}

/// Spells each unprintable character as `\uXXXX`, which is also right inside a JSON string.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return Cow::Borrowed(text);
    }
    Cow::Owned(text.chars().fold(String::new(), |mut escaped, c| {
        _ = if is_unprintable(c) { write!(escaped, "\\u{:04x}", u32::from(c)) } else { escaped.write_char(c) };
        escaped
    }))
}

/// Indented JSON that is safe to show on a terminal.
pub fn json(value: &serde_json::Value) -> String {
    format!("{value:#}").lines().map(|line| printable(line) + "\n").collect()
}

/// Lines for a terminal. All text passes through [`printable`], so a name cannot forge a line.
#[derive(Default)]
pub struct Page(String);

impl Page {
    pub fn line(&mut self, indent: usize, text: impl AsRef<str>) {
        _ = writeln!(self.0, "{:indent$}{}", "", printable(text.as_ref()));
    }

    /// Up to `limit` of `lines`, and how many more there are.
    pub fn list(&mut self, indent: usize, limit: usize, lines: impl IntoIterator<Item = String>) {
        abridged(lines, limit).into_iter().for_each(|line| self.line(indent, line));
    }

    /// A blank line, unless the page is empty.
    pub fn gap(&mut self) {
        if !self.0.is_empty() {
            self.0.push('\n');
        }
    }

    pub fn finish(self) -> String {
        self.0
    }
}

/// The first `limit` items, then `and 3 more`.
pub fn abridged(items: impl IntoIterator<Item = String>, limit: usize) -> Vec<String> {
    let mut items = items.into_iter().fuse();
    let mut shown: Vec<_> = items.by_ref().take(limit).collect();
    if let more @ 1.. = items.count() {
        shown.push(format!("and {more} more"));
    }
    shown
}

pub fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

pub(crate) fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// `a/b` and `C` for `a/b/C`.
pub(crate) fn split_name(name: &[u8]) -> (&[u8], &[u8]) {
    name.iter().rposition(|&byte| byte == b'/').map_or((&[][..], name), |at| (&name[..at], &name[at + 1..]))
}

pub(crate) fn package_of(name: &[u8]) -> &[u8] {
    split_name(name).0
}

/// `a/b/C` for `a.b.C`.
pub(crate) fn internal_name(dotted: &[u8]) -> Vec<u8> {
    dotted.iter().map(|&byte| if byte == b'.' { b'/' } else { byte }).collect()
}

/// The file of a class. Class files spell names in modified UTF-8, and archives in UTF-8.
pub(crate) fn class_file_name(class: &[u8]) -> Vec<u8> {
    [phin_classfile::mutf8::to_string_lossy(class).as_bytes(), b".class"].concat()
}
