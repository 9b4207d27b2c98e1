//! The report as JSON, and as a page that draws that JSON.

use std::io::{self, Write};

use phin_explain::text::printable;
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

use super::Report;

const PAGE: &str = include_str!("../page/page.html");
const STYLE: &str = include_str!("../page/page.css");
const SCRIPT: &str = include_str!("../page/page.js");

/// Compact JSON in which no name can steer a terminal, or end a script element.
struct Inert;

impl Formatter for Inert {
    fn write_string_fragment<W: ?Sized + Write>(&mut self, out: &mut W, fragment: &str) -> io::Result<()> {
        if fragment.bytes().all(|byte| byte != b'<' && byte <= b'~') {
            return out.write_all(fragment.as_bytes());
        }
        out.write_all(printable(fragment).replace('<', "\\u003c").as_bytes())
    }
}

impl Report {
    pub fn write_json(&self, out: &mut impl Write) -> io::Result<()> {
        self.serialize(&mut Serializer::with_formatter(&mut *out, Inert))?;
        writeln!(out)
    }

    pub fn write_html(&self, out: &mut impl Write) -> io::Result<()> {
        write!(out, "{PAGE}<style>\n{STYLE}</style>\n<script id=\"data\" type=\"application/json\">\n")?;
        self.write_json(out)?;
        write!(out, "</script>\n<script>\n{SCRIPT}</script>\n")
    }
}
