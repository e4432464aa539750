//! Classes, objects and traits, and their `def`s and `val`s.

use super::Lowerer;
use crate::ir::{FunctionRole, Kind, NodeId, Shape, Span, last_segment};
use crate::lower::jvm::{Part, Rule, Signature, Syntax};

impl<'t> Lowerer<'t> {
    /// Lowers sibling types, each class before its companion, so that its fields come first.
    pub(super) fn types(&mut self, definitions: &[Syntax<'t>]) {
        let (objects, classes): (Vec<Syntax>, _) =
            (definitions.iter()).partition(|it| it.rule() == Rule::ObjectDefinition);
        let has_factory = |class: Syntax| {
            let mut companions = objects
                .iter()
                .filter(|it| it.word(Part::Name) == class.word(Part::Name));
            companions.any(|it| it.inside(Part::Body).any(is_factory))
        };
        for &definition in classes.iter().chain(&objects) {
            self.type_definition(definition, has_factory(definition));
        }
    }

    fn type_definition(&mut self, definition: Syntax<'t>, has_factory: bool) {
        let shape = match definition.rule() {
            Rule::TraitDefinition => Shape::Abstract,
            _ => Shape::Concrete,
        };
        let written = definition
            .inside(Part::Extend)
            .filter(|it| it.role() == Part::Type);
        let mut supertypes: Vec<_> = written.map(|it| self.head_type(Some(it))).collect();
        // Mixing in `LazyLogging` is how Scala declares a logger, so it tells nothing of the class.
        supertypes.retain(|it| !it.ends_with("Logging"));
        let members: Vec<_> = definition
            .parts(Part::Body)
            .flat_map(Syntax::recovered)
            .collect();
        self.in_class(definition.word(Part::Name), shape, |this| {
            this.own_type().supertypes.extend(supertypes);
            let marks = definition
                .all(Rule::Annotation)
                .map(|it| it.word(Part::Name).to_owned());
            this.own_type().marks.extend(marks);
            this.annotate_class(definition.all(Rule::Annotation));
            for parameter in definition.inside(Part::ClassParameters) {
                let declared = this.declared(parameter.part(Part::Type));
                this.add_field(parameter.word(Part::Name), declared, false);
            }
            this.list_members(&members);
            match definition.rule() {
                Rule::ObjectDefinition => this.object_body(definition, &members),
                _ => this.class_body(definition, &members, has_factory),
            }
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
        let members = body.recovered();
        match members[..] {
            [] => return self.named(Kind::Call, &base, at, arguments),
            [method] if method.rule() == Rule::FunctionDefinition && arguments.is_empty() => {
                return self.scoped(|this| {
                    let children = this.parameters_and_body(method);
                    this.node(Kind::Closure, at, &children)
                });
            }
            _ => {}
        }
        self.new_subclass(at, base, arguments, |this| {
            this.list_members(&members);
            this.class_body(body, &members, false);
        })
    }

    /// Makes the members known before any body is lowered.
    pub(super) fn list_members(&mut self, members: &[Syntax<'t>]) {
        self.list_definitions(members);
        // Nothing outside an `App` reads its values, and as variables they keep their order.
        if self.own_type().supertypes.iter().any(|it| it == "App") {
            return;
        }
        for &member in members {
            let name = match member.rule() {
                Rule::ValDefinition | Rule::VarDefinition => member.part(Part::Pattern),
                Rule::ValDeclaration | Rule::VarDeclaration => member.part(Part::Name),
                _ => None,
            };
            if let Some(name) = name.filter(|it| it.rule() == Rule::Identifier) {
                self.add_field(name.name(), self.declared(member.part(Part::Type)), false);
            }
        }
    }

    /// Methods and types that are local to a block count as members of the class around it.
    pub(super) fn list_definitions(&mut self, statements: &[Syntax<'t>]) {
        for &statement in statements {
            if is_type(statement) {
                self.class().types.insert(statement.word(Part::Name));
            } else if is_method(statement) {
                self.class().methods.insert(statement.word(Part::Name));
            }
        }
    }

    pub(super) fn object_body(&mut self, object: Syntax<'t>, members: &[Syntax<'t>]) {
        let signature = Signature::new("static", FunctionRole::TopLevel);
        self.function(signature, object, |this| {
            let mut statements = Vec::from_iter(this.super_call(object));
            let is_object = object.rule() == Rule::ObjectDefinition;
            statements.extend(this.template_statements(members, is_object));
            vec![this.node(Kind::Statements, object, &statements)]
        });
    }

    fn class_body(&mut self, class: Syntax<'t>, members: &[Syntax<'t>], has_factory: bool) {
        let parameters = || class.inside(Part::ClassParameters);
        let is_inert =
            |it: &Syntax| is_type(*it) || is_method(*it) && it.word(Part::Name) != "this";
        // Where no constructor is known, a call of the type fills its fields by position or name.
        let needs_constructor = has_factory
            || !members.iter().all(is_inert)
            || parameters().any(|it| it.part(Part::DefaultValue).is_some())
            || class
                .inside(Part::Extend)
                .any(|it| it.role() == Part::Arguments);
        if !needs_constructor {
            self.template_statements(members, false);
            return;
        }
        let name = last_segment(&self.class().path).to_owned();
        self.function(
            Signature::new(&name, FunctionRole::Constructor),
            class,
            |this| {
                // The body reads the parameters as the fields that they become.
                let (mut children, mut statements) = this.scoped(|this| {
                    let children = this.parameters(class.parts(Part::ClassParameters));
                    let names = parameters().filter_map(|it| it.part(Part::Name));
                    let mut statements: Vec<_> = names.map(|it| this.keep_parameter(it)).collect();
                    statements.extend(this.super_call(class));
                    (children, statements)
                });
                statements.extend(this.template_statements(members, false));
                children.push(this.returning_this(class, statements));
                children
            },
        );
    }

    fn super_call(&mut self, definition: Syntax<'t>) -> Option<NodeId> {
        let clause = definition.part(Part::Extend)?;
        let arguments = self.arguments(clause.part(Part::Arguments)?);
        let path = self.head_type(clause.part(Part::Type));
        Some(self.named(Kind::Call, &path, clause, &arguments))
    }

    /// Lowers the methods and types among the members, and returns what runs at construction.
    fn template_statements(&mut self, members: &[Syntax<'t>], is_object: bool) -> Vec<NodeId> {
        let mut statements = Vec::new();
        for &member in members.iter().filter(|it| !is_type(**it)) {
            let field = member.part(Part::Pattern);
            match field.filter(|it| self.class().fields.contains(it.name())) {
                Some(_) if member.word(Part::Value) == "_" => {}
                Some(field) => {
                    let value = self.value_in(member, Part::Value);
                    let target = self.own_field(field);
                    statements.push(self.pair(Kind::Assign, [target, value]));
                }
                None if is_method(member) => self.method(member, true, is_object),
                None => statements.extend(self.statement(member)),
            }
        }
        let types: Vec<_> = members.iter().copied().filter(|it| is_type(*it)).collect();
        self.types(&types);
        statements
    }

    /// A member of a class or, without a receiver of its own, a method local to a block.
    pub(super) fn method(&mut self, method: Syntax<'t>, is_member: bool, is_in_object: bool) {
        let name = method.word(Part::Name);
        let role = match method.part(Part::Body) {
            // `Thing(x)` runs the companion's `apply` as it would a constructor.
            _ if name == "this" || is_in_object && is_factory(method) => FunctionRole::Constructor,
            Some(_) => FunctionRole::Plain,
            None => FunctionRole::Abstract,
        };
        let signature = Signature {
            has_receiver: is_member,
            is_public: is_member && !method.is("private"),
            returns: self.declared(method.part(Part::ReturnType)),
            ..Signature::new(name, role)
        };
        self.function(signature, method, |this| this.parameters_and_body(method));
        self.annotate_method(method.all(Rule::Annotation));
    }

    fn parameters_and_body(&mut self, method: Syntax<'t>) -> Vec<NodeId> {
        let mut children = self.parameters(method.all(Rule::Parameters));
        let body = self.value_in(method, Part::Body);
        children.push(match method.word(Part::ReturnType) {
            "Unit" => self.node(Kind::Statements, method, &[body]),
            _ => body,
        });
        children
    }

    /// All lists of parameters as one. An implicit parameter is one that a call may omit.
    fn parameters(&mut self, lists: impl Iterator<Item = Syntax<'t>>) -> Vec<NodeId> {
        let mut lowered = Vec::new();
        for list in lists {
            let start = list.span().start;
            let end = list.first().map_or(start, |it| it.span().start);
            let opening = list.text_at(Span { start, end });
            let is_implicit = opening.contains("implicit") || opening.contains("using");
            for parameter in list.children() {
                let Some(name) = parameter.part(Part::Name) else {
                    continue;
                };
                let default = match parameter.part(Part::DefaultValue) {
                    Some(default) => Some(self.value(default)),
                    None => is_implicit.then(|| self.absent(Kind::Opaque, parameter)),
                };
                let pattern = self.declare(name, self.declared(parameter.part(Part::Type)));
                let children: Vec<_> = std::iter::once(pattern).chain(default).collect();
                lowered.push(self.node(Kind::Parameter, parameter, &children));
            }
        }
        lowered
    }
}

pub fn is_type(definition: Syntax) -> bool {
    matches!(
        definition.rule(),
        Rule::ClassDefinition
            | Rule::ObjectDefinition
            | Rule::TraitDefinition
            | Rule::EnumDefinition
    )
}

pub fn is_method(definition: Syntax) -> bool {
    matches!(
        definition.rule(),
        Rule::FunctionDefinition | Rule::FunctionDeclaration
    )
}

fn is_factory(member: Syntax) -> bool {
    member.rule() == Rule::FunctionDefinition && member.word(Part::Name) == "apply"
}
