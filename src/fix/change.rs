//! Edits together with the text that they apply to. Every backend ends in these.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::splice::{self, Edit};
use crate::ir::Node;
use crate::lower::line_at;
use crate::project::Source;
use crate::project::encoding::Encoding;

/// By the absolute path of each file.
pub type Changes = BTreeMap<PathBuf, Change>;

#[derive(Clone, Default, PartialEq)]
pub struct Change {
    /// Relative to the working directory.
    pub path: String,
    /// Empty for a file that is to be made.
    pub text: String,
    pub encoding: Encoding,
    /// In order and without overlap.
    pub edits: Vec<Edit>,
}

impl Change {
    pub fn of(source: &Source, mut edits: Vec<Edit>) -> (PathBuf, Self) {
        edits.sort_by_key(|it| (it.range.start, it.range.end));
        edits.dedup_by(|a, b| a == b && !a.range.is_empty());
        let change = Self {
            path: source.path.clone(),
            text: source.text.clone(),
            encoding: source.encoding.clone(),
            edits,
        };
        (source.absolute.clone(), change)
    }

    /// The file's content before the edits, unless it is new.
    pub fn before(&self) -> Option<Vec<u8>> {
        (!self.text.is_empty()).then(|| self.encoding.encode(&self.text, []))
    }

    pub fn after(&self) -> Vec<u8> {
        let edits = self.edits.iter().map(|it| (it.range.clone(), &*it.text));
        self.encoding.encode(&self.text, edits)
    }

    pub fn has_overlap(&self) -> bool {
        (self.edits.windows(2)).any(|it| it[0].range.end > it[1].range.start)
    }

    pub fn edited_text(&self) -> String {
        splice::apply(&self.text, 0..self.text.len(), &self.edits)
    }

    /// Where an offset of the edited text is in the original. New text is where its edit starts.
    pub fn offset_before(&self, offset: usize) -> usize {
        let (mut old, mut new) = (0, 0);
        for edit in &self.edits {
            let start = new + edit.range.start - old;
            if offset < start {
                break;
            } else if offset < start + edit.text.len() {
                return edit.range.start;
            }
            (old, new) = (edit.range.end, start + edit.text.len());
        }
        old + offset - new
    }
}

/// `path:line`
pub fn place(path: &str, text: &str, offset: usize) -> String {
    format!("{path}:{}", line_at(text, offset as u32))
}

pub fn place_of(source: &Source, node: Node) -> String {
    place(&source.path, &source.text, node.span().start as usize)
}

#[test]
fn an_offset_of_the_edited_text_is_found_in_the_original() {
    let change = Change {
        text: "a\nbb\nc".into(),
        edits: vec![Edit::insert(0, "new\n"), Edit::replace(2..4, "x")],
        ..Change::default()
    };
    assert_eq!(
        [1, 4, 6, 8].map(|it| change.offset_before(it)),
        [0, 0, 2, 5]
    );
}
