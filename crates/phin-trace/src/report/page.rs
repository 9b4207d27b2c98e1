//! The report as JSON, and as a page that draws that JSON.

use phin_explain::text::printable;

use super::Report;

const PAGE: &str = include_str!("../page/page.html");
const STYLE: &str = include_str!("../page/page.css");
const SCRIPT: &str = include_str!("../page/page.js");

impl Report {
    fn serialised(&self) -> String {
        serde_json::to_string(self).expect("a report has no maps, so it is always valid JSON")
    }

    pub fn to_json(&self) -> String {
        printable(&self.serialised()).into_owned() + "\n"
    }

    /// The data holds no `<`, so no name can end its element; the script only ever makes text nodes of names.
    pub fn to_html(&self) -> String {
        let data = self.serialised().replace('<', "\\u003c");
        let data = ["<script id=\"data\" type=\"application/json\">", &data, "</script>\n"];
        [&[PAGE, "<style>\n", STYLE, "</style>\n"][..], &data, &["<script>\n", SCRIPT, "</script>\n"]].concat().concat()
    }
}
