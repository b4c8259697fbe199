//! Generates small YAML and JSON files, of which many are broken.

use fastrand::Rng;

/// Unquoted text that templates have, and text that YAML 1.1 reads as something else.
const WORDS: &[&str] = &[
    "a",
    "b c",
    "é",
    "arn:aws:s3:::b/*",
    "AWS::Region",
    "${A}-b",
    "A.B.C",
    "https://a/b?c=d#e",
    "10.0.0.0/16",
    "/*",
    "it's",
    "-",
    "--x",
    "-1",
    "1.10",
    "0755",
    "0x1F",
    "1_000",
    "1:30",
    "1e3",
    "1.0e+3",
    "09",
    "yes",
    "Off",
    "n",
    "null",
    "~",
];
const PUNCTUATION: &[&str] = &[
    "-", ":", ",", "?", "[", "]", "{", "}", "#", " #", "!", "|", ">", "'", "\"", "%", "@", "`", "\\", "/",
    ".", "$", "&", "*", " ", " ", "a", "b", "1",
];
const ESCAPES: &[&str] = &["\\n", "\\t", "\\\"", "\\\\", "\\/", "\\u00e9", "\t"];
const TAGS: &[&str] = &["!Ref ", "!Sub ", "!GetAtt ", "!Join ", "!Condition ", "!!str "];
const KEYS: &[&str] = &["A", "B", "C", "Fn::If", "a b", "'D'", "\"E\"", "7", "on", "-", "x.y/z"];
const DAMAGE: &[&str] = &["", "\n", "\n  ", ", ", ": ", "- ", " // c\n", "/* c */", "“"];

pub struct Generator(pub Rng);

impl Generator {
    pub fn yaml(&mut self) -> String {
        let start = self.pick(&["", "", "", "---\n", "# note\n"]);
        let source = format!("{start}Z: &z {{A: 1, Y: 2}}{}{}", self.block_map(0, 2), self.pick(&["\n", ""]));
        // cfn-lint takes an empty map for an empty list after this one tag.
        self.save(source.replace("!GetAtt {", "!Join {"))
    }

    pub fn json(&mut self) -> String {
        let source = format!("{{\"Z\": {}}}", self.json_value(2));
        self.save(source)
    }

    /// Damages one file in three, and gives one in eight Windows line endings.
    fn save(&mut self, mut source: String) -> String {
        if self.one_in(3) {
            let start = source.floor_char_boundary(self.0.usize(source.len() / 3..source.len()));
            let end = source.floor_char_boundary(start + self.0.usize(0..2));
            let choices = if self.0.bool() { DAMAGE } else { PUNCTUATION };
            source.replace_range(start..end, self.pick(choices));
        }
        if self.one_in(8) { source.replace('\n', "\r\n") } else { source }
    }

    fn block_map(&mut self, indent: usize, depth: usize) -> String {
        self.several(1, "", |this| {
            let entry = match this.0.u8(0..12) {
                0 => "<<: *z".into(),
                _ => format!("{}:{}", this.pick(KEYS), this.block_value(indent, depth)),
            };
            format!("\n{:indent$}{entry}", "")
        })
    }

    /// What follows a colon or a dash that is indented by `indent`.
    fn block_value(&mut self, indent: usize, depth: usize) -> String {
        let (inner, tag) = (indent + 2, self.tag());
        let comment = self.pick(&["", "", "", " # it's: [a note", " "]);
        match self.0.u8(0..10) {
            0 | 1 if depth > 0 => format!(" {tag}{comment}{}", self.block_map(inner, depth - 1)),
            2 if depth > 0 => {
                let indent = if self.0.bool() { indent } else { inner };
                let items = self.several(1, "", |this| {
                    format!("\n{:indent$}-{}", "", this.block_value(indent, depth - 1))
                });
                format!(" {tag}{comment}{items}")
            }
            3 => {
                let header = self.pick(&["|", "|-", "|+", ">", ">-", "|2"]);
                let lines = self.several(0, "", |this| format!("\n{:inner$}{}", "", this.text()));
                format!(" {tag}{header}{comment}{lines}")
            }
            _ => format!(" {}{comment}", self.flow_value(inner, 2)),
        }
    }

    fn flow_value(&mut self, indent: usize, depth: usize) -> String {
        let (tag, new_line) = (self.tag(), format!("\n{:indent$}", ""));
        let comma = match self.0.u8(0..8) {
            0 => ",".into(),
            1 => format!(",{new_line}"),
            2 => format!(", # note{new_line}"),
            _ => ", ".to_owned(),
        };
        let end = self.pick(&["", "", "", " ", ","]);
        match self.0.u8(0..16) {
            0..4 if depth > 0 => {
                format!("{tag}[{}{end}]", self.several(0, &comma, |this| this.flow_value(indent, depth - 1)))
            }
            4 | 5 if depth > 0 => {
                let entry =
                    |this: &mut Self| format!("{}: {}", this.pick(KEYS), this.flow_value(indent, depth - 1));
                format!("{tag}{{{}{end}}}", self.several(0, &comma, entry))
            }
            6 => format!("{tag}'{}'", self.text().replace('\'', "''")),
            7 => format!("{tag}{}", self.double_quoted()),
            8 => {
                format!("{tag}{0}{1}{new_line}{2}{0}", self.pick(&["", "'", "\""]), self.text(), self.text())
            }
            9 => "*z".into(),
            _ => format!("{tag}{}", self.text()),
        }
    }

    fn json_value(&mut self, depth: usize) -> String {
        let (comma, end) = (self.pick(&[",", ", ", ",\n  ", ",\n\t"]), self.pick(&["", "", "\n", ","]));
        match self.0.u8(0..8) {
            0 | 1 if depth > 0 => {
                format!("[{}{end}]", self.several(0, comma, |this| this.json_value(depth - 1)))
            }
            2 | 3 if depth > 0 => {
                let entry =
                    |this: &mut Self| format!("{}: {}", this.double_quoted(), this.json_value(depth - 1));
                format!("{{{}{end}}}", self.several(0, comma, entry))
            }
            4 => self.pick(&["true", "false", "null", "0", "-12", "1.10", "2.5e+3"]).into(),
            _ => self.double_quoted(),
        }
    }

    fn double_quoted(&mut self) -> String {
        let escape = if self.one_in(3) { self.pick(ESCAPES) } else { "" };
        format!("\"{}{escape}\"", self.text().replace('\\', "\\\\").replace('"', "\\\""))
    }

    fn text(&mut self) -> String {
        if self.one_in(4) {
            self.several(1, "", |this| this.pick(PUNCTUATION).into())
        } else {
            self.pick(WORDS).into()
        }
    }

    fn tag(&mut self) -> &'static str {
        if self.one_in(6) { self.pick(TAGS) } else { "" }
    }

    fn several(
        &mut self,
        least: usize,
        separator: &str,
        mut item: impl FnMut(&mut Self) -> String,
    ) -> String {
        (0..self.0.usize(least..least + 3)).map(|_| item(self)).collect::<Vec<_>>().join(separator)
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.0.usize(..choices.len())]
    }

    fn one_in(&mut self, count: u8) -> bool {
        self.0.u8(..count) == 0
    }
}
