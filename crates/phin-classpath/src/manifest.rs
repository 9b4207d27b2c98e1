//! The main section of a jar's manifest, by the JAR File Specification.

use std::io;

use crate::bytes::corrupt;

#[derive(Debug, Default)]
pub struct Manifest {
    attributes: Vec<(Vec<u8>, Vec<u8>)>,
}

impl Manifest {
    /// Reads up to the first blank line. As in the JDK, a last line with no line break is ignored.
    pub fn parse(mut text: &[u8]) -> io::Result<Manifest> {
        let mut attributes: Vec<(Vec<u8>, Vec<u8>)> = Vec::new();
        while let Some(length @ 1..) = text.iter().position(|byte| matches!(byte, b'\r' | b'\n')) {
            let (line, rest) = text.split_at(length);
            text = rest.strip_prefix(b"\r\n").unwrap_or(&rest[1..]);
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
