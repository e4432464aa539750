//! Types, annotations and modifiers.

use super::{Parsed, Parser};
use crate::lower::jvm::{Part, Rule};

impl Parser<'_> {
    pub(super) fn written_type(&mut self) -> Parsed {
        self.annotations()?;
        let start = self.start();
        self.nested(Self::element_type)?;
        if self.dimensions() {
            self.finish(start, Rule::ArrayType)?;
        }
        Some(())
    }

    pub(super) fn type_part(&mut self) -> Parsed {
        self.part(Part::Type, Self::written_type)
    }

    /// A type without its `[]`.
    pub(super) fn element_type(&mut self) -> Parsed {
        if let Some(rule) = primitive(self.peek(0)) {
            return self.leaf(rule);
        }
        let start = self.start();
        self.type_name()?;
        loop {
            if self.peek(0) == "<" {
                self.type_arguments()?;
                self.finish(start, Rule::GenericType)?;
            }
            if self.peek(0) != "." || !self.is_name(1) && self.peek(1) != "@" {
                return Some(());
            }
            self.next += 1;
            self.annotations()?;
            self.type_name()?;
            self.finish(start, Rule::ScopedTypeIdentifier)?;
        }
    }

    fn type_name(&mut self) -> Parsed {
        self.is_name(0).then_some(())?;
        self.leaf(Rule::TypeIdentifier)
    }

    /// Takes each `[]` that comes next, and says whether there was one.
    pub(super) fn dimensions(&mut self) -> bool {
        let first = self.next;
        while self.peek(0) == "[" && self.peek(1) == "]" {
            self.next += 2;
        }
        self.next > first
    }

    /// Those that come next, if any do.
    pub(super) fn type_arguments(&mut self) -> Parsed {
        if self.peek(0) != "<" {
            return Some(());
        }
        self.list(Rule::TypeArguments, ["<", ">"], |it| {
            it.annotations()?;
            if it.eat("?") && !it.eat("extends") && !it.eat("super") {
                return Some(());
            }
            it.written_type()
        })
    }

    /// Those that come next, if any do.
    pub(super) fn type_parameters(&mut self) -> Parsed {
        if self.peek(0) != "<" {
            return Some(());
        }
        self.list(Rule::Other, ["<", ">"], |it| {
            it.annotations()?;
            it.type_name()?;
            if it.eat("extends") {
                it.separated("&", Self::written_type)?;
            }
            Some(())
        })
    }

    /// The keyword and the types after it, if that keyword comes next.
    pub(super) fn clause(&mut self, keyword: &str, rule: Rule) -> Parsed {
        let start = self.start();
        if !self.eat(keyword) {
            return Some(());
        }
        let list = self.start();
        self.separated(",", Self::written_type)?;
        if rule != Rule::Superclass {
            self.finish(list, Rule::Other)?;
        }
        self.finish(start, rule)
    }

    /// Those that come next, if any do.
    pub(super) fn modifiers(&mut self) -> Parsed {
        let start = self.start();
        loop {
            self.annotations()?;
            self.next += match self.peek(0) {
                "public" | "protected" | "private" | "abstract" | "static" | "final"
                | "strictfp" | "default" | "synchronized" | "native" | "transient" | "volatile" => {
                    1
                }
                "sealed" if self.token(1).rule == Rule::Token && self.starts_word(1) => 1,
                "non" if self.peek(1) == "-" && self.peek(2) == "sealed" => 3,
                _ if self.next == start.token => return Some(()),
                _ => return self.finish(start, Rule::Modifiers),
            };
        }
    }

    fn starts_word(&self, ahead: usize) -> bool {
        self.peek(ahead).starts_with(char::is_alphabetic)
    }

    pub(super) fn annotations(&mut self) -> Parsed {
        while self.peek(0) == "@" && self.peek(1) != "interface" {
            self.annotation()?;
        }
        Some(())
    }

    fn annotation(&mut self) -> Parsed {
        let start = self.start();
        self.expect("@")?;
        self.part(Part::Name, Self::dotted_name)?;
        if self.peek(0) != "(" {
            return self.finish(start, Rule::MarkerAnnotation);
        }
        self.list(Rule::Other, ["(", ")"], Self::annotation_argument)?;
        self.mark(Part::Arguments);
        self.finish(start, Rule::Annotation)
    }

    fn annotation_argument(&mut self) -> Parsed {
        let start = self.start();
        if self.peek(1) == "=" {
            self.part(Part::Key, Self::identifier)?;
            self.next += 1;
        }
        self.annotation_value()?;
        self.finish(start, Rule::Other)
    }

    pub(super) fn annotation_value(&mut self) -> Parsed {
        self.nested(|it| match it.peek(0) {
            "@" => it.annotation(),
            "{" => it.list(Rule::Other, ["{", "}"], Self::annotation_value),
            _ => it.expression(),
        })
    }
}

/// The kind of node for a type that is a keyword.
pub fn primitive(word: &str) -> Option<Rule> {
    match word {
        "byte" | "short" | "int" | "long" | "char" => Some(Rule::IntegralType),
        "float" | "double" => Some(Rule::FloatingPointType),
        "boolean" | "void" => Some(Rule::Other),
        _ => None,
    }
}
