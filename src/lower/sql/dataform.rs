//! Rewrites Dataform's `.sqlx` as SQL with Jinja. Every byte keeps its offset, so spans hold.

use std::ops::Range;

use crate::ir::keys::Keys;
use crate::lower::{keys, line_at};

pub struct Translated {
    pub sql: String,
    /// The settings in the `config` block.
    pub keys: Keys,
    pub problem: Option<String>,
}

pub fn translate(text: &str) -> Translated {
    let mut it = Translator {
        text,
        sql: text.into(),
        scripts: Vec::new(),
    };
    let mut settings = Keys::default();
    let mut at = 0;
    while let Some(line) = text[at..].split_inclusive('\n').next() {
        let name = line.split('{').next().unwrap_or_default().trim();
        let is_code = ["pre_operations", "post_operations", "incremental_where"].contains(&name);
        let open = text[at..].find(name).map_or(at, |it| at + it + name.len());
        let open = text.len() - text[open..].trim_start().len();
        let is_block = is_code || name == "config" || name == "js" || name.starts_with("input ");
        let Some(end) =
            closing(text, open, !is_code).filter(|_| is_block && text[open..].starts_with('{'))
        else {
            at += line.len();
            continue;
        };
        match name {
            "config" => settings = keys::of_script_object(text, name, open..end),
            "js" => it.scripts.push(open..end),
            _ => {}
        }
        it.blank(at..if is_code { open + 1 } else { end });
        it.put(end - 1, if is_code { ";" } else { " " });
        at = end;
    }
    it.expressions(0..text.len());
    // An assertion is a test, which changes no data.
    if settings
        .below("config", "type")
        .any(|it| it.value == "assertion")
    {
        it.blank(0..text.len());
    }
    let reads = it.scripts.iter().flat_map(|script| {
        // asof: allow(relative-date-filter): this is JavaScript to look for, and no SQL
        let found = ["new Date()", "Date.now()"].map(|it| text[script.clone()].find(it));
        found.into_iter().flatten().map(|it| script.start + it)
    });
    let problem = reads.min().map(|at| {
        let line = line_at(text, at as u32);
        format!("line {line}: JavaScript reads the clock, and is not checked")
    });
    Translated {
        sql: String::from_utf8(it.sql).expect("whole characters are replaced"),
        keys: settings,
        problem,
    }
}

struct Translator<'t> {
    text: &'t str,
    sql: Vec<u8>,
    /// Where JavaScript stands.
    scripts: Vec<Range<usize>>,
}

impl Translator<'_> {
    /// Replaces each `${..}` that is not in a block of JavaScript.
    fn expressions(&mut self, range: Range<usize>) {
        let (text, mut at) = (self.text, range.start);
        while let Some(start) = text[at..range.end].find("${").map(|it| at + it) {
            let end =
                closing(&text[..range.end], start + 1, true).filter(|_| self.sql[start] == b'$');
            at = end.unwrap_or(start + 2);
            let Some(end) = end else { continue };
            let code = &text[start + 2..end - 1];
            self.scripts.push(start..end);
            self.blank(start..end);
            let name = code.trim().trim_start_matches("ctx.");
            let is_spaced = text[..start].ends_with([' ', '\t']) && self.sql[start - 1] == b' ';
            if name.starts_with("when") {
                self.choices(start + 2..end - 1);
            } else if name == "self()" {
                self.put(start, "{{this}}");
            } else if name.starts_with("ref(") && is_spaced && !name.contains('{') {
                self.put(start - 1, &format!("{{{{{name}}}}}"));
            } else if !code.is_empty() {
                self.put(start, &format!("${{{}}}", "x".repeat(code.len())));
            }
        }
    }

    /// Keeps the SQL in the strings of `when(incremental(), "..", "..")`.
    fn choices(&mut self, range: Range<usize>) {
        let (text, mut at) = (&self.text[..range.end], range.start);
        at += text[at..].find(',').unwrap_or(0);
        while let Some(start) = text[at..].find(['`', '"', '\'']).map(|it| at + it)
            && let Some(end) = closing(text, start, true)
        {
            self.put(start + 1, &text[start + 1..end - 1]);
            self.expressions(start + 1..end - 1);
            at = end;
        }
    }

    fn blank(&mut self, range: Range<usize>) {
        self.sql[range].fill(b' ');
    }

    fn put(&mut self, at: usize, text: &str) {
        self.sql[at..at + text.len()].copy_from_slice(text.as_bytes());
    }
}

/// The offset after the brace or quote that closes the one at `open`. Only in JavaScript can a
/// quote be trusted to start a string.
fn closing(text: &str, open: usize, is_script: bool) -> Option<usize> {
    let bytes = text.as_bytes();
    let mut around = vec![*bytes.get(open).filter(|it| b"{`'\"".contains(it))?];
    let mut at = open + 1;
    while let Some(&innermost) = around.last() {
        match (innermost, *bytes.get(at)?) {
            (b'{', b'}') => drop(around.pop()),
            (b'{', b'/') if is_script && bytes.get(at + 1) == Some(&b'/') => {
                at += text[at..].find('\n')?
            }
            (b'{', b'{') => around.push(b'{'),
            (b'{', quote @ (b'`' | b'\'' | b'"')) if is_script => around.push(quote),
            (b'{', _) => {}
            (_, b'\\') => at += 1,
            (b'`', b'{') if bytes[at - 1] == b'$' => around.push(b'{'),
            (quote, byte) if quote == byte => drop(around.pop()),
            _ => {}
        }
        at += 1;
        if around.len() > crate::limits::SQL_NESTING {
            return None;
        }
    }
    Some(at)
}
