//! A Makefile as a script: its variables, and then all of its recipes.

use super::classes::is_chore_script;
use super::script::{Script, identifier};
use crate::limits;
use crate::lower::strings::inside_quotes;

pub fn translate(text: &str) -> Script {
    let source = Script::of_file(text);
    let mut make = Translator {
        source: &source,
        script: Script::default(),
        depth: 0,
    };
    let (mut target, mut recipes, mut conditions) = (None, Vec::new(), Vec::new());
    for line in logical_lines(&source.code) {
        if let Some((target, recipe)) = target.zip(line.strip_prefix('\t')) {
            recipes.push((target, recipe.trim_start_matches(['@', '-', '+', ' '])));
            continue;
        }
        let line = line.split('#').next().unwrap_or_default().trim();
        match line.split([' ', '(']).next() {
            Some("ifdef" | "ifndef" | "ifeq" | "ifneq") => conditions.push(line),
            Some("endif") => drop(conditions.pop()),
            _ if make.assignment(line, &conditions).is_some() => target = None,
            _ => target = line.split_once(':').map(|it| it.0).or(target),
        }
    }
    for (target, recipe) in recipes {
        let start = make.script.code.len();
        make.expand(recipe);
        make.script.add("\n");
        if is_chore_script(target) {
            make.script.chores.push(start..make.script.code.len());
        }
    }
    make.script
}

/// The lines, each with those that a backslash joins to it.
fn logical_lines(text: &str) -> Vec<&str> {
    let (mut lines, mut start) = (Vec::new(), 0);
    for (end, _) in text.match_indices('\n').chain([(text.len(), "")]) {
        let line = text[start..end].trim_end_matches('\r');
        if !line.ends_with('\\') {
            lines.push(line);
            start = text.len().min(end + 1);
        }
    }
    lines
}

struct Translator<'s> {
    source: &'s Script,
    script: Script,
    depth: usize,
}

impl Translator<'_> {
    /// Adds the line, if it sets a variable. `conditions` are those around it.
    fn assignment(&mut self, line: &str, conditions: &[&str]) -> Option<()> {
        let (head, value) = line.split_once('=')?;
        let words = head.trim_end_matches([':', '?', '+', '!']);
        let name = words.split_whitespace().last()?;
        let is_in_name = |it: char| it.is_alphanumeric() || it == '_' || it == '-';
        if !name.chars().all(is_in_name) || words.contains(';') {
            return None;
        }
        // Under `ifndef DAY`, it is a default as one after `?=` is.
        let mut tested = conditions
            .iter()
            .flat_map(|it| it.split(|it| !is_in_name(it)));
        let is_default = head.ends_with('?') || tested.any(|it| it == name);
        let (open, close) = match head.chars().last() {
            Some('!') => ("$(".to_owned(), ")"),
            Some('+') => (format!("\"${{{}}} ", identifier(name)), "\""),
            _ => ("\"".to_owned(), "\""),
        };
        let value = value.trim();
        if words.starts_with("export ") {
            self.script.copy(self.source, &words[.."export ".len()]);
        }
        self.script.assign(name, self.source.start_of(name));
        self.script.add(if is_default { "${_:-" } else { "" });
        self.script.add(&open);
        self.expand(inside_quotes(value).unwrap_or(value));
        self.script.add(close);
        self.script.add(if is_default { "}\n" } else { "\n" });
        Some(())
    }

    /// Adds text with make's references in it.
    fn expand(&mut self, mut text: &str) {
        while let Some(at) = text.find('$').filter(|_| self.depth < limits::MAKE_NESTING) {
            self.script.copy(self.source, &text[..at]);
            let rest = &text[at + 1..];
            let length = match reference_length(rest) {
                Some(length) => {
                    self.depth += 1;
                    self.reference(&rest[1..length - 1]);
                    self.depth -= 1;
                    length
                }
                // `$$` is the shell's `$`. `$@` and its like name files, and are left as they are.
                None => {
                    self.script.copy(self.source, &text[at..=at]);
                    usize::from(rest.starts_with('$'))
                }
            };
            text = &rest[length..];
        }
        self.script.copy(self.source, text);
    }

    /// Adds what stands within `$(..)`: a variable, or a function with its arguments.
    fn reference(&mut self, inner: &str) {
        let quote = self.script.quote_to_leave();
        let (open, arguments, close) = match inner.split_once([' ', '\t']) {
            None => {
                return self
                    .script
                    .add(&format!("{quote}${{{}}}{quote}", identifier(inner)));
            }
            Some(("eval", line)) => return self.assignment(line, &[]).unwrap_or_default(),
            Some(("shell", command)) => ("$(", command, ")"),
            Some(("or" | "if", choices)) => ("${_:-\"", choices, "\"}"),
            Some((_, arguments)) => ("$(echo ", arguments, ")"),
        };
        self.script.add(quote);
        self.script.add(open);
        self.expand(arguments);
        self.script.add(close);
        self.script.add(quote);
    }
}

/// The length of the brackets that the text starts with, and of all within them.
fn reference_length(text: &str) -> Option<usize> {
    let (open, close) = match text.bytes().next()? {
        b'(' => (b'(', b')'),
        b'{' => (b'{', b'}'),
        _ => return None,
    };
    let mut depth = 0;
    let last = text.bytes().take(limits::TAG_BYTES).position(|it| {
        depth += i32::from(it == open) - i32::from(it == close);
        depth == 0
    });
    last.map(|it| it + 1)
}
