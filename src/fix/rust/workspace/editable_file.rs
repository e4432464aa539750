//! A file's text, with what editing it needs to know.

use std::path::PathBuf;

use super::packages::TargetKind;
use crate::fix::change::place;
use crate::ir::Span;
use crate::lower::outline::Outline;
use crate::project::encoding::Encoding;

/// A file as something to edit.
pub struct EditableFile {
    pub absolute: PathBuf,
    /// Relative to the working directory.
    pub path: String,
    pub text: String,
    pub encoding: Encoding,
    pub outline: Outline,
    pub membership: Membership,
}

/// What follows from the way in which a file is reached.
#[derive(Clone, Copy)]
pub struct Membership {
    pub package: usize,
    pub kind: TargetKind,
    pub is_root: bool,
    pub is_test: bool,
    pub is_conditional: bool,
    /// Whether it stands for the examples in a file's documentation.
    pub is_example: bool,
}

impl EditableFile {
    pub fn is_test(&self, span: Span) -> bool {
        self.membership.is_test || self.outline.test_code.iter().any(|it| it.contains(span))
    }

    pub fn is_conditional(&self, span: Span) -> bool {
        let mut spans = self.outline.conditional_code.iter();
        self.membership.is_conditional || spans.any(|it| it.contains(span))
    }

    /// Whether a library's documentation may call or declare the function, also in a kind of example
    /// that is not edited.
    pub fn documents(&self, function: &str) -> bool {
        if self.membership.is_example {
            return self.outline.words.iter().any(|it| it.name == function);
        }
        let (call, mut lines) = (format!("{function}("), self.outline.documentation.iter());
        self.membership.kind == TargetKind::Library
            && lines.any(|(it, _)| it.contains("    ") && it.contains(&call))
    }

    pub fn place(&self, offset: usize) -> String {
        place(&self.path, &self.text, offset)
    }
}
