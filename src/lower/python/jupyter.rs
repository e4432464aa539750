//! The cells of an `.ipynb` file. Their places are those in the JSON itself, which is what
//! diffs, reviews and annotations show.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::cells::{Cell, Content};
use crate::lower::strings::inside_quotes;

#[derive(Deserialize)]
struct Notebook<'a> {
    #[serde(borrow)]
    cells: Vec<RawCell<'a>>,
    #[serde(default)]
    metadata: serde_json::Value,
}

#[derive(Deserialize)]
struct RawCell<'a> {
    cell_type: String,
    /// A string, or a list of strings.
    #[serde(borrow)]
    source: &'a RawValue,
}

pub fn is_notebook(path: &str) -> bool {
    crate::lower::ending(path).is_some_and(|it| it == "ipynb")
}

/// Adds to a label in a notebook where its editor shows the place: `(cell 3, line 2)`.
pub fn with_cell(label: String, path: &str, text: &str, offset: u32) -> String {
    if label.is_empty() || !is_notebook(path) {
        return label;
    }
    let mut cells = cells(text).into_iter().flatten().zip(1..);
    match cells.find_map(|(cell, number)| Some((number, cell.line_of(offset)?))) {
        Some((number, line)) => format!("{label} (cell {number}, line {line})"),
        None => label,
    }
}

/// A cell of prose is given as an empty one.
pub fn cells(text: &str) -> Result<Vec<Cell<'static>>, String> {
    let invalid = |error| format!("it is not a notebook in Jupyter's format 4: {error}");
    let notebook: Notebook = serde_json::from_str(text).map_err(invalid)?;
    let language = [
        "/application~1vnd.databricks.v1+notebook/language",
        "/language_info/name",
        "/kernelspec/language",
    ];
    let language = (language.iter()).find_map(|it| notebook.metadata.pointer(it)?.as_str());
    let language = language.unwrap_or("python").to_lowercase();
    let content = match language.as_str() {
        "sql" => Content::Sql,
        name if name.contains("python") || name == "pyspark" => Content::Interactive,
        name => return Err(format!("a notebook in {name} is not checked")),
    };
    let mut cells = Vec::new();
    for raw in &notebook.cells {
        let strings: Vec<&RawValue> = match raw.source.get().starts_with('[') {
            _ if raw.cell_type != "code" => Vec::new(),
            true => serde_json::from_str(raw.source.get()).map_err(invalid)?,
            false => vec![raw.source],
        };
        let mut cell = Cell::empty(content);
        for string in strings.into_iter().map(RawValue::get) {
            let inside = inside_quotes(string).ok_or("a cell's source is not text")?;
            decode(
                inside,
                inside.as_ptr().addr() - text.as_ptr().addr(),
                &mut cell,
            );
        }
        cells.push(cell);
    }
    Ok(cells)
}

/// Adds the inside of a valid JSON string, which starts at `offset` in the file.
fn decode(mut rest: &str, mut offset: usize, cell: &mut Cell) {
    while !rest.is_empty() {
        let length = match rest.find('\\') {
            Some(0) => escape_length(rest),
            plain => plain.unwrap_or(rest.len()),
        };
        let (piece, source) = (&rest[..length], offset..offset + length);
        if piece.starts_with('\\') {
            let decoded = serde_json::from_str::<String>(&format!("\"{piece}\""));
            cell.push(decoded.as_deref().unwrap_or("\u{fffd}"), source);
        } else {
            cell.push(piece, source);
        }
        (rest, offset) = (&rest[length..], offset + length);
    }
}

fn escape_length(escape: &str) -> usize {
    match escape.as_bytes() {
        [
            _,
            b'u',
            b'd' | b'D',
            b'8' | b'9' | b'a' | b'b' | b'A' | b'B',
            _,
            _,
            b'\\',
            b'u',
            ..,
        ] => 12,
        [_, b'u', ..] => 6,
        _ => 2,
    }
}
