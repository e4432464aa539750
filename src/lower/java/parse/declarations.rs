//! Files, classes and their members.

use super::{Parsed, Parser, Start};
use crate::lower::jvm::{Part, Rule};

impl Parser<'_> {
    pub(super) fn file(&mut self) -> Parsed {
        let whole = self.start();
        while !self.peek(0).is_empty() {
            if self.eat(";") {
                continue;
            }
            let start = self.start();
            self.modifiers()?;
            match self.peek(0) {
                "package" => self.path_declaration(start, Rule::PackageDeclaration)?,
                "import" => self.path_declaration(start, Rule::ImportDeclaration)?,
                _ => self.type_declaration(start)?,
            }
        }
        self.finish(whole, Rule::Other)
    }

    fn path_declaration(&mut self, start: Start, rule: Rule) -> Parsed {
        self.next += 1;
        self.eat("static");
        self.dotted_name()?;
        if self.peek(1) == "*" && self.eat(".") {
            self.leaf(Rule::Asterisk)?;
        }
        self.expect(";")?;
        self.finish(start, rule)
    }

    /// The kind of type whose declaration comes next, if one does.
    pub(super) fn declared_type(&self) -> Option<Rule> {
        match self.peek(0) {
            "class" => Some(Rule::ClassDeclaration),
            "interface" => Some(Rule::InterfaceDeclaration),
            "enum" => Some(Rule::EnumDeclaration),
            "@" => Some(Rule::AnnotationTypeDeclaration),
            "record" if self.is_name(1) => Some(Rule::RecordDeclaration),
            _ => None,
        }
    }

    /// What follows the modifiers.
    pub(super) fn type_declaration(&mut self, start: Start) -> Parsed {
        let rule = self.declared_type()?;
        self.eat("@");
        self.next += 1;
        self.name()?;
        self.type_parameters()?;
        match rule {
            Rule::RecordDeclaration => self.part(Part::Parameters, Self::parameters)?,
            Rule::InterfaceDeclaration => self.clause("extends", Rule::ExtendsInterfaces)?,
            _ => self.clause("extends", Rule::Superclass)?,
        }
        self.clause("implements", Rule::SuperInterfaces)?;
        self.clause("permits", Rule::Other)?;
        match rule {
            Rule::EnumDeclaration => self.nested(Self::enum_body)?,
            Rule::InterfaceDeclaration => self.braces(Rule::Other, |it| {
                it.member(Rule::ConstantDeclaration, Rule::MethodDeclaration)
            })?,
            Rule::AnnotationTypeDeclaration => self.braces(Rule::Other, |it| {
                let element = Rule::AnnotationTypeElementDeclaration;
                it.member(Rule::ConstantDeclaration, element)
            })?,
            _ => self.class_body()?,
        }
        self.mark(Part::Body);
        self.finish(start, rule)
    }

    pub(super) fn class_body(&mut self) -> Parsed {
        self.braces(Rule::ClassBody, Self::class_member)
    }

    fn enum_body(&mut self) -> Parsed {
        let start = self.start();
        self.expect("{")?;
        while !matches!(self.peek(0), ";" | "}") {
            self.enum_constant()?;
            if !self.eat(",") {
                break;
            }
        }
        if self.eat(";") {
            while self.peek(0) != "}" {
                self.class_member()?;
            }
        }
        self.expect("}")?;
        self.finish(start, Rule::Other)
    }

    fn enum_constant(&mut self) -> Parsed {
        let start = self.start();
        self.modifiers()?;
        self.name()?;
        if self.peek(0) == "(" {
            self.arguments()?;
        }
        if self.peek(0) == "{" {
            self.part(Part::Body, Self::class_body)?;
        }
        self.finish(start, Rule::EnumConstant)
    }

    fn class_member(&mut self) -> Parsed {
        let start = self.start();
        match self.peek(0) {
            "{" => self.block(),
            "static" if self.peek(1) == "{" => {
                self.next += 1;
                self.block()?;
                self.finish(start, Rule::StaticInitializer)
            }
            _ => self.member(Rule::FieldDeclaration, Rule::MethodDeclaration),
        }
    }

    /// `field` and `method` are what the enclosing kind of type calls them.
    fn member(&mut self, field: Rule, method: Rule) -> Parsed {
        if self.eat(";") {
            return Some(());
        }
        let start = self.start();
        self.modifiers()?;
        if self.declared_type().is_some() {
            return self.type_declaration(start);
        }
        self.type_parameters()?;
        match self.peek(1) {
            "(" if self.is_name(0) => return self.constructor(start),
            "{" => {
                self.name()?;
                self.part(Part::Body, Self::block)?;
                return self.finish(start, Rule::CompactConstructorDeclaration);
            }
            _ => self.type_part()?,
        }
        if self.peek(1) != "(" {
            return self.variables(start, field);
        }
        self.signature()?;
        if self.eat("default") {
            self.annotation_value()?;
        }
        if !self.eat(";") {
            self.part(Part::Body, Self::block)?;
        }
        self.finish(start, method)
    }

    /// From the name up to the body.
    fn signature(&mut self) -> Parsed {
        self.name()?;
        self.part(Part::Parameters, Self::parameters)?;
        self.dimensions();
        self.clause("throws", Rule::Other)
    }

    fn constructor(&mut self, start: Start) -> Parsed {
        self.signature()?;
        self.braces(Rule::ConstructorBody, |it| {
            let (start, rule) = (it.start(), it.token(0).rule);
            let is_first = it.tokens[it.next - 1].text == "{";
            if !(is_first && matches!(rule, Rule::This | Rule::Super) && it.peek(1) == "(") {
                return it.statement();
            }
            it.leaf(rule)?;
            it.mark(Part::Constructor);
            it.arguments()?;
            it.expect(";")?;
            it.finish(start, Rule::ExplicitConstructorInvocation)
        })?;
        self.mark(Part::Body);
        self.finish(start, Rule::ConstructorDeclaration)
    }

    pub(super) fn parameters(&mut self) -> Parsed {
        self.list(Rule::Other, ["(", ")"], Self::parameter)
    }

    fn parameter(&mut self) -> Parsed {
        let start = self.start();
        self.modifiers()?;
        self.type_part()?;
        if self.eat("...") {
            self.declarator()?;
            return self.finish(start, Rule::SpreadParameter);
        }
        self.name()?;
        self.dimensions();
        self.finish(start, Rule::Other)
    }

    /// What follows the type of fields or local variables.
    pub(super) fn variables(&mut self, start: Start, rule: Rule) -> Parsed {
        self.separated(",", |it| it.part(Part::Declarator, Self::declarator))?;
        self.expect(";")?;
        self.finish(start, rule)
    }

    fn declarator(&mut self) -> Parsed {
        let start = self.start();
        self.name()?;
        self.dimensions();
        if self.eat("=") {
            self.part(Part::Value, Self::initialiser)?;
        }
        self.finish(start, Rule::VariableDeclarator)
    }

    pub(super) fn initialiser(&mut self) -> Parsed {
        match self.peek(0) {
            "{" => self.nested(|it| it.list(Rule::ArrayInitializer, ["{", "}"], Self::initialiser)),
            _ => self.expression(),
        }
    }
}
