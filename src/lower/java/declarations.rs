//! Classes, their fields, methods and constructors.

use super::Lowerer;
use super::annotations::{annotations, modifiers};
use crate::catalog::Words;
use crate::ir::{FunctionRole, Kind, NodeId, Shape, last_segment};
use crate::lower::jvm::{Part, Rule, Signature, Syntax};

impl<'t> Lowerer<'t> {
    pub(super) fn type_declaration(&mut self, declaration: Syntax<'t>) {
        let shape = match declaration.rule() {
            Rule::InterfaceDeclaration | Rule::AnnotationTypeDeclaration => Shape::Abstract,
            _ => Shape::Concrete,
        };
        let written = declaration.children().flat_map(|it| match it.rule() {
            Rule::Superclass => it.children().collect(),
            Rule::SuperInterfaces | Rule::ExtendsInterfaces => {
                it.children().flat_map(Syntax::children).collect()
            }
            _ => Vec::new(),
        });
        let supertypes = written.map(|it| self.head_type(Some(it))).collect();
        let members = members_of(declaration.part(Part::Body));
        self.in_class(declaration.word(Part::Name), shape, |this| {
            this.own_type().supertypes = supertypes;
            this.members(declaration, &members);
        });
    }

    /// `new Base(arguments) { body }`. If the body is one method, it is lowered as a lambda.
    pub(super) fn anonymous_class(
        &mut self,
        at: Syntax<'t>,
        base: String,
        arguments: &[NodeId],
        body: Syntax<'t>,
    ) -> NodeId {
        let members = members_of(Some(body));
        let mut others = members.iter().filter(|it| !is_serial_version(**it));
        match (others.next(), others.next()) {
            (None, _) => return self.named(Kind::Call, &base, at, arguments),
            (Some(&method), None)
                if method.rule() == Rule::MethodDeclaration && arguments.is_empty() =>
            {
                return self.lambda(method);
            }
            _ => {}
        }
        self.new_subclass(at, base, arguments, |this| this.members(at, &members))
    }

    /// Lowers the body of the current class, which `class` declares.
    pub(super) fn members(&mut self, class: Syntax<'t>, members: &[Syntax<'t>]) {
        self.list_members(class, members);
        let (mut of_objects, mut of_class, mut constructors) = (vec![], vec![], vec![]);
        for &member in members {
            match member.rule() {
                Rule::MethodDeclaration => self.method(member),
                Rule::ConstructorDeclaration => constructors.push(member),
                Rule::AnnotationTypeElementDeclaration => {}
                Rule::FieldDeclaration if member.is("static") => of_class.push(member),
                Rule::FieldDeclaration
                    if !has_initialiser(member) && injection(member).is_none() => {}
                Rule::FieldDeclaration | Rule::Block | Rule::CompactConstructorDeclaration => {
                    of_objects.push(member);
                }
                _ if is_type(member) => self.type_declaration(member),
                _ => of_class.push(member),
            }
        }
        if !of_class.is_empty() {
            self.function(Signature::of_static_code(), class, |this| {
                let statements = this.initialisers(&of_class);
                vec![this.node(Kind::Statements, class, &statements)]
            });
        }
        self.constructors(class, &constructors, &of_objects);
        self.accessors(class, members);
        self.annotate_class(modifiers(class));
        let fields = members
            .iter()
            .filter(|it| it.rule() == Rule::FieldDeclaration);
        self.annotate_field(fields.flat_map(|it| modifiers(*it)));
    }

    /// Makes the members known before any body is lowered. An object's fields come first, in the
    /// order in which a record's or Lombok's constructor takes them.
    fn list_members(&mut self, class: Syntax<'t>, members: &[Syntax<'t>]) {
        for &member in members {
            let name = member.word(Part::Name);
            if is_type(member) {
                self.class().types.insert(name);
            } else if member.rule() == Rule::MethodDeclaration {
                self.class().methods.insert(name);
            }
        }
        for (name, declaration) in object_fields(class, members) {
            let declared = self.declared(declaration.part(Part::Type));
            self.add_field(name.name(), declared, false);
        }
        for &member in members {
            let declared = match member.rule() {
                Rule::FieldDeclaration if !member.is("static") => continue,
                Rule::FieldDeclaration | Rule::ConstantDeclaration => member.part(Part::Type),
                _ => continue,
            };
            for declarator in member.parts(Part::Declarator) {
                self.add_field(declarator.word(Part::Name), self.declared(declared), true);
            }
        }
        // `@JsonProperty` on any member says as much about the class as a mark on the class does.
        let annotated = std::iter::once(&class).chain(members.iter().filter(|it| !is_type(**it)));
        let mut marks: Vec<&str> = annotated.flat_map(|it| annotations(*it)).collect();
        marks.sort_unstable();
        marks.dedup();
        self.own_type().marks = marks.into_iter().map(str::to_owned).collect();
    }

    fn method(&mut self, method: Syntax<'t>) {
        let role = match method.part(Part::Body) {
            Some(_) => FunctionRole::Plain,
            None => FunctionRole::Abstract,
        };
        let signature = Signature {
            has_receiver: !method.is("static"),
            is_public: !method.is("private"),
            returns: self.declared(method.part(Part::Type)),
            ..Signature::new(method.word(Part::Name), role)
        };
        self.function(signature, method, |this| {
            let mut children = this.parameters(method);
            children.push(this.statement_in(method, Part::Body));
            children
        });
        self.annotate_method(modifiers(method));
    }

    /// Initialisers run in one constructor only, so that a read in them is one finding.
    fn constructors(
        &mut self,
        class: Syntax<'t>,
        written: &[Syntax<'t>],
        initialisers: &[Syntax<'t>],
    ) {
        let name = last_segment(&self.class().path).to_owned();
        let signature = || Signature::new(&name, FunctionRole::Constructor);
        let delegates = |constructor: &Syntax| {
            let first = constructor.inside(Part::Body).next();
            first.is_some_and(|it| it.word(Part::Constructor) == "this")
        };
        let is_record = class.rule() == Rule::RecordDeclaration;
        let host = written.iter().position(|it| !delegates(it));
        for (index, &constructor) in written.iter().enumerate() {
            self.function(signature(), constructor, |this| {
                let own = if host == Some(index) {
                    initialisers
                } else {
                    &[]
                };
                let mut statements = this.initialisers(own);
                let mut children = this.parameters(constructor);
                statements.push(this.statement_in(constructor, Part::Body));
                children.push(this.returning_this(constructor, statements));
                children
            });
        }
        let unhosted = if host.is_none() { initialisers } else { &[] };
        if !is_record && !unhosted.is_empty() {
            self.function(signature(), class, |this| {
                let statements = this.initialisers(unhosted);
                vec![this.returning_this(class, statements)]
            });
        }
        // Where no constructor is known, a call of the type fills its fields by position anyway.
        let has_any = !written.is_empty() || !initialisers.is_empty();
        let takes_all = is_record && host.is_none()
            || annotations(class).any(|it| matches!(it, "AllArgsConstructor" | "Value"));
        if has_any && takes_all {
            let fields = object_fields(class, &members_of(class.part(Part::Body)));
            self.function(signature(), class, |this| {
                let mut children: Vec<NodeId> = (fields.iter())
                    .map(|(name, field)| this.parameter(*name, field.part(Part::Type)))
                    .collect();
                let mut statements = this.initialisers(if is_record { unhosted } else { &[] });
                statements.extend(fields.iter().map(|(name, _)| this.keep_parameter(*name)));
                children.push(this.returning_this(class, statements));
                children
            });
        }
    }

    fn initialisers(&mut self, members: &[Syntax<'t>]) -> Vec<NodeId> {
        let mut statements = Vec::new();
        for &member in members {
            match member.rule() {
                Rule::FieldDeclaration | Rule::ConstantDeclaration => {
                    for declarator in member.parts(Part::Declarator) {
                        let value = self.first_value(member, declarator);
                        if let Some((name, value)) = declarator.part(Part::Name).zip(value) {
                            let target = self.read(name);
                            statements.push(self.pair(Kind::Assign, [target, value]));
                        }
                    }
                }
                Rule::EnumConstant => {
                    let arguments = self.arguments(member);
                    let own = self.class().path.clone();
                    statements.push(match member.part(Part::Body) {
                        Some(body) => self.anonymous_class(member, own, &arguments, body),
                        None => self.named(Kind::Call, &own, member, &arguments),
                    });
                }
                Rule::CompactConstructorDeclaration => {
                    statements.push(self.statement_in(member, Part::Body));
                }
                _ => statements.push(self.statement(member)),
            }
        }
        statements
    }

    /// Where a library fills an annotated field, its initialiser is only a default.
    fn first_value(&mut self, field: Syntax<'t>, declarator: Syntax<'t>) -> Option<NodeId> {
        let written = declarator.part(Part::Value).map(|it| self.expression(it));
        let injected = injection(field).map(|it| {
            let path = self.type_path(it.word(Part::Name));
            self.named(Kind::Call, &path, it, &[])
        });
        match (injected, written) {
            (Some(injected), Some(default)) => Some(self.pair(Kind::Fallback, [injected, default])),
            _ => injected.or(written),
        }
    }

    /// The parameters of a method, constructor or lambda.
    pub(super) fn parameters(&mut self, callable: Syntax<'t>) -> Vec<NodeId> {
        let written = match callable.part(Part::Parameters) {
            Some(only) if only.rule() == Rule::Identifier => vec![only],
            list => list.into_iter().flat_map(Syntax::children).collect(),
        };
        let described = written.into_iter().filter_map(|it| match it.rule() {
            Rule::Identifier => Some((it, None)),
            Rule::SpreadParameter => Some((it.find(Rule::VariableDeclarator)?.first()?, None)),
            _ => Some((it.part(Part::Name)?, it.part(Part::Type))),
        });
        described
            .map(|(name, written)| self.parameter(name, written))
            .collect()
    }

    pub(super) fn parameter(&mut self, name: Syntax, written: Option<Syntax>) -> NodeId {
        let pattern = self.declare(name, self.declared(written));
        self.node(Kind::Parameter, name, &[pattern])
    }
}

pub fn is_type(declaration: Syntax) -> bool {
    matches!(
        declaration.rule(),
        Rule::ClassDeclaration
            | Rule::InterfaceDeclaration
            | Rule::EnumDeclaration
            | Rule::RecordDeclaration
            | Rule::AnnotationTypeDeclaration
    )
}

/// The name and the declaration of each field that is not static, record components included.
pub fn object_fields<'t>(
    class: Syntax<'t>,
    members: &[Syntax<'t>],
) -> Vec<(Syntax<'t>, Syntax<'t>)> {
    let components = class.inside(Part::Parameters).map(|it| (it, it));
    let fields = (members.iter().copied())
        .filter(|it| it.rule() == Rule::FieldDeclaration && !it.is("static"))
        .flat_map(|field| field.parts(Part::Declarator).map(move |it| (it, field)));
    (components.chain(fields))
        .filter_map(|(named, declaration)| Some((named.part(Part::Name)?, declaration)))
        .collect()
}

fn members_of(body: Option<Syntax<'_>>) -> Vec<Syntax<'_>> {
    let members = body.into_iter().flat_map(Syntax::recovered);
    let flattened = members.flat_map(|it| match it.rule() {
        Rule::EnumBodyDeclarations => it.recovered(),
        _ => vec![it],
    });
    flattened.collect()
}

fn has_initialiser(field: Syntax) -> bool {
    field
        .inside(Part::Declarator)
        .any(|it| it.role() == Part::Value)
}

fn is_serial_version(member: Syntax) -> bool {
    (member.parts(Part::Declarator)).any(|it| it.word(Part::Name) == "serialVersionUID")
}

fn injection(field: Syntax) -> Option<Syntax> {
    modifiers(field).find(|it| Words::InjectsSetting.include(last_segment(it.word(Part::Name))))
}
