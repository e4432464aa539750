//! A file as cells of code, each of which knows where its text lies in the file.

use std::borrow::Cow;
use std::ops::Range;

use ruff_python_ast::helpers::map_callable;
use ruff_python_ast::{Decorator, Stmt, Suite};
use ruff_text_size::TextRange;

use super::{dotted, jupyter};
use crate::ir::Span;
use crate::lower::line_at;

pub struct Cell<'a> {
    pub content: Content,
    pub code: Cow<'a, str>,
    /// (offset in `code`, offset in the file) wherever the two stop running side by side.
    anchors: Vec<(u32, u32)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    Python,
    /// Python with IPython's `%magic` and `!shell` lines.
    Interactive,
    Sql,
    /// The argument of `%run`.
    Run,
}

/// The cells that hold code, and why others cannot be checked.
pub fn of<'a>(text: &'a str, path: &str) -> (Vec<Cell<'a>>, Vec<String>) {
    let is_jupyter = jupyter::is_notebook(path);
    let cells = if is_jupyter {
        jupyter::cells(text)
    } else if text.starts_with("# Databricks notebook source") {
        Ok(databricks_cells(text))
    } else {
        return (vec![Cell::plain(text)], Vec::new());
    };
    let mut problems = Vec::from_iter(cells.as_ref().err().cloned());
    let is_databricks = !is_jupyter || text.contains("application/vnd.databricks");
    let mut checked = Vec::new();
    for cell in cells.unwrap_or_default() {
        let start = cell.span(TextRange::default()).start;
        match cell.without_magic(is_databricks) {
            Ok(cell) => checked.extend(cell.map(|it| it.without_timing().like_ipython())),
            Err(magic) => problems.push(format!(
                "line {}: a `%{magic}` cell is not checked",
                line_at(text, start)
            )),
        }
    }
    (checked, problems)
}

/// In an export, a cell in another language is a comment whose lines start with `# MAGIC`.
fn databricks_cells(text: &str) -> Vec<Cell<'static>> {
    let mut cells = Vec::new();
    let mut cell = Cell::empty(Content::Interactive);
    let mut end = 0;
    for (index, line) in text.split_inclusive('\n').enumerate() {
        end += line.len();
        if line.starts_with("# COMMAND -----") {
            cells.push(std::mem::replace(
                &mut cell,
                Cell::empty(Content::Interactive),
            ));
        } else if index > 0 && !line.starts_with("# DBTITLE") {
            let code = (line.strip_prefix("# MAGIC "))
                .or_else(|| line.strip_prefix("# MAGIC"))
                .unwrap_or(line);
            cell.push(code, end - code.len()..end);
        }
    }
    cells.push(cell);
    cells
}

/// marimo saves each cell as a function that is given, and returns, the notebook's variables.
pub fn inline_marimo_cells(module: Suite) -> Suite {
    let marks_cell =
        |it: &Decorator| dotted(map_callable(&it.expression)).is_some_and(|it| it == "app.cell");
    let mut inlined = Suite::new();
    for statement in module {
        match statement {
            Stmt::FunctionDef(cell) if cell.decorator_list.iter().any(marks_cell) => {
                inlined.extend(cell.body.into_iter().filter(|it| !it.is_return_stmt()));
            }
            other => inlined.push(other),
        }
    }
    inlined
}

impl<'a> Cell<'a> {
    pub fn plain(text: &'a str) -> Self {
        Self {
            content: Content::Python,
            code: text.into(),
            anchors: Vec::new(),
        }
    }

    pub fn empty(content: Content) -> Self {
        Self {
            content,
            ..Self::plain("")
        }
    }

    /// Adds code that is written at `source` in the file.
    pub fn push(&mut self, code: &str, source: Range<usize>) {
        (self.anchors).push((self.code.len() as u32, source.start as u32));
        self.code.to_mut().push_str(code);
        (self.anchors).push((self.code.len() as u32, source.end as u32));
    }

    /// Where a range of the code lies in the file.
    pub fn span(&self, range: TextRange) -> Span {
        let (start, end) = (range.start().to_u32(), range.end().to_u32());
        let after = |count: usize, offset: u32| match count.checked_sub(1) {
            Some(last) => self.anchors[last].1 + (offset - self.anchors[last].0),
            None => offset,
        };
        let start = after(self.anchors.partition_point(|it| it.0 <= start), start);
        // Where two pieces meet, a range ends in the first.
        let before = self.anchors.partition_point(|it| it.0 < end);
        let end = match self.anchors.get(before) {
            Some(&(offset, in_file)) if offset == end => in_file,
            _ => after(before, end),
        };
        Span {
            start,
            end: end.max(start),
        }
    }

    /// The line of the code, from 1, that holds an offset in the file, if one does.
    pub fn line_of(&self, offset: u32) -> Option<usize> {
        let next = self.anchors.partition_point(|it| it.1 <= offset);
        let &(in_code, in_file) = self.anchors.get(next.checked_sub(1)?)?;
        (next < self.anchors.len()).then(|| line_at(&self.code, in_code + (offset - in_file)))
    }

    /// Acts on a magic that governs the whole cell. Gives nothing for prose and shell commands,
    /// and fails with the magic's name for code in a language that is not read.
    fn without_magic(mut self, is_databricks: bool) -> Result<Option<Self>, String> {
        let code = self.code.trim_start();
        let start = self.code.len() - code.len();
        let Some(command) = code.strip_prefix('%') else {
            return Ok(Some(self));
        };
        let is_cell_magic = command.starts_with('%');
        let name = command[usize::from(is_cell_magic)..]
            .split(char::is_whitespace)
            .next();
        let name = name.unwrap_or_default();
        let after_name = 1 + usize::from(is_cell_magic) + name.len();
        let first_line = code.find('\n').unwrap_or(code.len());
        // `%sql query` governs one line in Jupyter, and the whole cell in Databricks.
        let has_arguments = code[..first_line].trim_end().len() > after_name;
        let is_whole = is_cell_magic || is_databricks || !has_arguments;
        let (content, header) = match name {
            "md" | "md-sandbox" => return Ok(None),
            _ if !is_whole => return Ok(Some(self)),
            "sql" if !is_cell_magic => (Content::Sql, after_name),
            "sql" | "sparksql" | "bigquery" | "flink_sql" => (Content::Sql, first_line),
            "run" => (Content::Run, after_name),
            "scala" | "r" | "R" => return Err(name.to_owned()),
            "python" if !is_cell_magic && has_arguments => {
                (self.code.to_mut()).replace_range(start..start + after_name, "pass;  ");
                (Content::Interactive, 0)
            }
            "python" | "py" | "python3" | "pyspark" | "spark" => (Content::Interactive, first_line),
            "time" | "timeit" | "capture" | "prun" | "local" if is_cell_magic => {
                (Content::Interactive, first_line)
            }
            "writefile" if code[..first_line].trim_end().ends_with(".py") => {
                (Content::Python, first_line)
            }
            "sh" | "fs" => return Ok(None),
            _ if is_cell_magic => return Ok(None),
            _ => return Ok(Some(self)),
        };
        self.content = content;
        let header = start..start + header;
        (self.code.to_mut()).replace_range(header.clone(), &" ".repeat(header.len()));
        Ok(Some(self))
    }

    /// IPython needs no `%` before `pip install`, and runs a cell that is indented as a whole.
    fn like_ipython(mut self) -> Self {
        const BLOCK: &str = "if 1:\n";
        if self.content != Content::Interactive {
            return self;
        }
        let lines = self.code.split_inclusive('\n').map(|line| {
            match Vec::from_iter(line.split(' ').take(2))[..] {
                ["pip" | "conda", verb] if verb.starts_with(char::is_alphabetic) => {
                    format!("#{}", &line[1..])
                }
                _ => line.to_owned(),
            }
        });
        self.code = lines.collect::<String>().into();
        let is_code = |it: &&str| !it.trim().is_empty() && !it.trim_start().starts_with('#');
        if (self.code.lines().find(is_code)).is_some_and(|it| it.starts_with([' ', '\t'])) {
            let start = self.span(TextRange::default()).start;
            self.code.to_mut().insert_str(0, BLOCK);
            self.anchors
                .iter_mut()
                .for_each(|it| it.0 += BLOCK.len() as u32);
            // The added line stands nowhere in the file.
            self.anchors
                .splice(..0, (0..BLOCK.len() as u32).map(|it| (it, start)));
        }
        self
    }

    /// `%time statement` runs the statement. It becomes `pass; statement`, which is as long.
    fn without_timing(mut self) -> Self {
        if self.content == Content::Interactive && self.code.contains("%time ") {
            let lines = self.code.split_inclusive('\n').map(|line| {
                match line.trim_start().starts_with("%time ") {
                    true => line.replacen("%time ", "pass; ", 1),
                    false => line.to_owned(),
                }
            });
            self.code = lines.collect::<String>().into();
        }
        self
    }
}
