//! The syntax of @argfiles, from the `java` manual: quotes, `#` comments, and within quotes escapes and `\` to
//! continue a line. An open quote ends with its line.

pub(crate) fn arguments(text: &[u8]) -> Vec<Vec<u8>> {
    let mut bytes = text.iter().copied().peekable();
    let (mut arguments, mut argument, mut quote) = (Vec::new(), None::<Vec<u8>>, None);
    while let Some(byte) = bytes.next() {
        match (byte, quote) {
            (b'\n' | b'\r', _) | (b' ' | b'\t' | b'\x0C', None) => {
                arguments.extend(argument.take());
                quote = None;
            }
            // java loses an argument that touches a comment.
            (b'#', None) => {
                argument = None;
                bytes.find(|byte| matches!(byte, b'\n' | b'\r'));
            }
            (b'"' | b'\'', None) => {
                quote = Some(byte);
                argument.get_or_insert_default();
            }
            (_, Some(open)) if byte == open => quote = None,
            (b'\\', Some(_)) => match bytes.next() {
                Some(b'\n' | b'\r') => while bytes.next_if(u8::is_ascii_whitespace).is_some() {},
                Some(escaped) => argument.get_or_insert_default().push(unescape(escaped)),
                None => argument = None,
            },
            _ => argument.get_or_insert_default().push(byte),
        }
    }
    arguments.extend(argument.filter(|last| !last.is_empty()));
    arguments
}

fn unescape(byte: u8) -> u8 {
    match byte {
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        b'f' => b'\x0C',
        other => other,
    }
}
