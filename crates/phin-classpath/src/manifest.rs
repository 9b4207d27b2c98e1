//! The sections of a jar's manifest, by the JAR File Specification.

use std::io;

use crate::bytes::corrupt;

#[derive(Debug, Default)]
pub struct Manifest {
    attributes: Vec<(Vec<u8>, Vec<u8>)>,
}

impl Manifest {
    /// Reads up to the first blank line. As in the JDK, a last line with no line break is ignored.
    pub fn parse(mut text: &[u8]) -> io::Result<Manifest> {
        Manifest::take_section(&mut text)
    }

    /// Every section, the main one first, with the bytes that a signature's digest of it covers.
    pub fn sections(mut text: &[u8]) -> io::Result<Vec<(Manifest, &[u8])>> {
        let mut sections = Vec::new();
        loop {
            let start = text;
            let section = Manifest::take_section(&mut text)?;
            let ends_in_blank_line = matches!(text, [b'\r' | b'\n', ..]);
            if ends_in_blank_line {
                text = after_line_break(text);
            }
            if sections.is_empty() || !section.attributes.is_empty() {
                sections.push((section, &start[..start.len() - text.len()]));
            }
            if !ends_in_blank_line {
                return Ok(sections);
            }
        }
    }

    fn take_section(text: &mut &[u8]) -> io::Result<Manifest> {
        let mut attributes: Vec<(Vec<u8>, Vec<u8>)> = Vec::new();
        while let Some(length @ 1..) = text.iter().position(|byte| matches!(byte, b'\r' | b'\n')) {
            let (line, rest) = text.split_at(length);
            *text = after_line_break(rest);
            if let (Some(continued), Some((_, value))) = (line.strip_prefix(b" "), attributes.last_mut()) {
                value.extend(continued);
                continue;
            }
            let (name, value) = line.split_at(line.iter().position(|&byte| byte == b':').unwrap_or(line.len()));
            let value = value.strip_prefix(b": ").ok_or_else(|| corrupt("invalid header field in the manifest"))?;
            attributes.push((name.to_vec(), value.to_vec()));
        }
        Ok(Manifest { attributes })
    }

    /// The last value given to the attribute `name`, whose case does not matter.
    pub fn get(&self, name: &str) -> Option<&[u8]> {
        let found = self.attributes.iter().rfind(|(other, _)| other.eq_ignore_ascii_case(name.as_bytes()));
        found.map(|(_, value)| value.as_slice())
    }
}

fn after_line_break(text: &[u8]) -> &[u8] {
    text.strip_prefix(b"\r\n").unwrap_or(&text[1..])
}
