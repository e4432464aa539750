//! Declaring classes and their methods.

use rustc_hash::FxHashSet;

use super::{Lowerer, Syntax};
use crate::ir::{
    Builder, Declared, Field, Function, FunctionRole, Kind, NodeId, Shape, Span, Type, last_segment,
};

/// What a bare name can mean inside a class.
#[derive(Default)]
pub struct Class<'t> {
    /// `Outer.Inner`
    pub path: String,
    /// Its index among the file's types.
    pub index: usize,
    /// How many variables were in scope where it begins. Its members hide those.
    pub outer_locals: usize,
    pub fields: FxHashSet<&'t str>,
    pub static_fields: FxHashSet<&'t str>,
    pub methods: FxHashSet<&'t str>,
    pub types: FxHashSet<&'t str>,
    /// The annotations of the class and its members.
    pub annotations: Vec<NodeId>,
}

pub struct Signature<'s> {
    pub name: &'s str,
    pub role: FunctionRole,
    pub has_receiver: bool,
    pub is_public: bool,
    pub returns: Declared,
}

impl<'s> Signature<'s> {
    /// A public method with a receiver and no written result.
    pub fn new(name: &'s str, role: FunctionRole) -> Self {
        Self {
            name,
            role,
            has_receiver: true,
            is_public: true,
            returns: Declared::new(),
        }
    }

    /// That of the code which runs when a class is first used.
    pub fn of_static_code() -> Self {
        Self {
            has_receiver: false,
            ..Self::new("static", FunctionRole::TopLevel)
        }
    }
}

impl<'t, L> Lowerer<'t, L> {
    /// Runs `build` inside a class. A Scala class and its companion object become one type.
    pub fn in_class(&mut self, name: &str, shape: Shape, build: impl FnOnce(&mut Self)) {
        let path = self.member_path(name);
        let types = &mut self.builder.file.types;
        let index = types.iter().position(|it| it.name == path);
        let index = index.unwrap_or_else(|| {
            types.push(Type {
                name: path.clone(),
                scope: Builder::TOP,
                shape,
                fields: Vec::new(),
                supertypes: Vec::new(),
                marks: Vec::new(),
            });
            types.len() - 1
        });
        self.classes.push(Class {
            path,
            index,
            outer_locals: self.locals.len(),
            ..Class::default()
        });
        self.scoped(build);
        self.finish_annotations();
        self.classes.pop();
    }

    /// The path that a class of this name gets when it is declared here.
    fn member_path(&self, name: &str) -> String {
        match self.classes.last() {
            Some(outer) => format!("{}.{name}", outer.path),
            None => name.to_owned(),
        }
    }

    /// Declares an anonymous class, which is named after `base`, and returns the call that makes its object.
    pub fn new_subclass(
        &mut self,
        at: Syntax,
        base: String,
        arguments: &[NodeId],
        build: impl FnOnce(&mut Self),
    ) -> NodeId {
        let name = format!("{}${}", last_segment(&base), self.builder.file.types.len());
        self.in_class(&name, Shape::Concrete, |this| {
            this.own_type().supertypes = vec![base];
            build(this);
        });
        self.named(Kind::Call, &self.member_path(&name), at, arguments)
    }

    pub fn class(&mut self) -> &mut Class<'t> {
        self.classes.last_mut().expect("all code is in a class")
    }

    pub fn own_type(&mut self) -> &mut Type {
        let index = self.class().index;
        &mut self.builder.file.types[index]
    }

    pub fn add_field(&mut self, name: &'t str, declared: Declared, is_static: bool) {
        let class = self.class();
        match is_static {
            true => class.static_fields.insert(name),
            false => class.fields.insert(name),
        };
        let name = name.to_owned();
        self.own_type().fields.push(Field { name, declared });
    }

    /// Adds a method to the current class. `build` returns its parameters and then its body.
    pub fn function(
        &mut self,
        signature: Signature,
        at: Syntax,
        build: impl FnOnce(&mut Self) -> Vec<NodeId>,
    ) {
        let owner = self.class().path.clone();
        let outer_receiver = self.receiver;
        let mut children = Vec::new();
        if signature.has_receiver {
            self.receiver = Some(self.builder.variable("self", vec![owner.as_str().into()]));
            let pattern = self.this(at);
            children.push(self.node(Kind::Parameter, at, &[pattern]));
        }
        children.extend(self.scoped(build));
        self.receiver = outer_receiver;
        self.add_function(signature, at.span(), &children);
    }

    pub(super) fn add_function(&mut self, signature: Signature, at: Span, children: &[NodeId]) {
        let function = Function {
            name: signature.name.to_owned(),
            home: Builder::TOP,
            scope: Builder::TOP,
            role: signature.role,
            owner: Some(self.class().path.clone()),
            implements: self.own_type().supertypes.first().cloned(),
            has_receiver: signature.has_receiver,
            is_public: signature.is_public,
            returns: signature.returns,
            root: NodeId(0),
        };
        self.builder.function(function, at, children);
    }

    /// The current method's receiver, placed at the start of `at`.
    pub fn this(&mut self, at: Syntax) -> NodeId {
        self.absent(self.receiver.map_or(Kind::Opaque, Kind::Local), at)
    }

    /// The receiver's field that `name` spells.
    pub fn own_field(&mut self, name: Syntax) -> NodeId {
        let this = self.this(name);
        self.named(Kind::Field, name.name(), name, &[this])
    }

    /// `self.name = name`, for the parameter that is in scope under that name.
    pub fn keep_parameter(&mut self, name: Syntax) -> NodeId {
        let value = self.read(name);
        let target = self.own_field(name);
        self.pair(Kind::Assign, [target, value])
    }

    /// A body that is worth the receiver, as a constructor's is.
    pub fn returning_this(&mut self, at: Syntax, mut statements: Vec<NodeId>) -> NodeId {
        statements.push(self.this(at));
        self.node(Kind::Block, at, &statements)
    }

    /// The path that `super` stands for.
    pub fn supertype(&mut self) -> String {
        let first = self.own_type().supertypes.first();
        first.map_or("Object", String::as_str).to_owned()
    }
}
