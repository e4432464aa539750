//! The one representation that every front end produces and the analysis reads.
//!
//! A file is scopes with imports, types, globals and functions. Each function is a tree of
//! [`Node`]s. Qualified names are written with dots in every language: `chrono.Utc.now`.

mod builder;
pub mod keys;
mod lookup;
mod node;
pub mod statement;

pub use builder::Builder;
pub use node::Node;

/// The first segment of the name of every SQL function and clause, in a file of any language.
pub const SQL: &str = "SQL";

/// The name of a command of the shell whose output is only shown to people or tested.
pub const WATCHED_COMMAND: &str = "$watched";

/// What a node does. The brackets list its children in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// `[value...]`: a string; the node's name is its content. Its children are the SQL in it.
    Text,
    /// A number; the node's name is its spelling.
    Number,
    Boolean(bool),
    /// `None`, `null`, or the unit value.
    Nothing,

    /// A local variable: a write where it is (part of) a target or pattern, otherwise a read.
    Local(VariableId),
    /// Any other name: a global, a function passed uncalled, a type, a module, a constant.
    Path,
    /// `[base]`, named after the field. A position in a tuple is named `0`, `1`, ...
    Field,
    /// `[base, key]`
    Index,

    /// `[argument...]`, named by the callee's path. A call of a type constructs it. A macro's name
    /// ends in `!`. As a pattern it takes a variant apart.
    Call,
    /// `[receiver, argument...]`, named after the method. The receiver may be a module or a type.
    Method,
    /// `[callee, argument...]`: a call of a value, such as a closure in a variable.
    Invoke,
    /// `[value]`: a keyword argument, a record's field or a map's entry, named after its key.
    Named,
    /// `[Named or spread value...]`, named by its type's path, or nameless for a map literal.
    Record,
    /// `[element...]`, told apart by position.
    Tuple,
    /// `[element...]`
    List,
    /// `[Text or value...]`: a string built from parts.
    Template,
    /// `[operand...]`
    Operator(Operator),
    /// `[preferred, default]`: the default is used when the preferred value is missing.
    Fallback,
    /// `[value]`: the value, unless it is a failure, which leaves the function.
    Propagate,

    /// `[Parameter..., body]`: the root of a function's tree. It returns its body's value.
    Function(FunctionId),
    /// `[Parameter..., body]`
    Closure,
    /// `[pattern, default?]`
    Parameter,
    /// `[target, value]`. A target is a `Local`, `Path`, `Field` or `Index`, or a pattern: a
    /// `Tuple`, `Record`, `Call` or `Opaque` of targets.
    Assign,
    /// `[pattern, subject]`: whether the subject matches; it binds the pattern's variables.
    Test,
    /// `[condition, then, otherwise?]`, as a statement or a value.
    Branch,
    /// `[subject, Arm...]`
    Match,
    /// `[Arm...]`: runs the arm whose awaited value is ready first.
    Race,
    /// `[body, Arm...]`: the arms handle failures of the body.
    Try,
    /// `[pattern, guard, body]`. The guard is `Nothing` when absent; in a `Race` it is the value
    /// that the arm awaits. A pattern that matches anything is an empty `Opaque`.
    Arm,
    /// `[pattern, iterable, body]`
    For,
    /// `[condition, body]`. An endless loop's condition is `Boolean(true)`.
    While,
    /// `[statement...]`, worth its last child.
    Block,
    /// `[statement...]`, worth nothing.
    Statements,
    /// `[value?]`
    Return,
    /// `[value?]`
    Yield,
    /// `[value?]`
    Throw,
    /// `[value?]`
    Break,
    Continue,

    /// `[child...]`: syntax that is not modelled. Values flow through it.
    Opaque,
}

/// Operators, told apart only as far as time arithmetic needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    /// Multiplication, division, remainder, shifts and bit operations.
    Scale,
    /// `<` and `<=`
    Less,
    /// `>` and `>=`
    Greater,
    /// `==`, `!=` and membership.
    Equal,
    And,
    Or,
    Not,
    Range,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Language {
    Rust,
    Python,
    Java,
    Scala,
    Sql,
    Shell,
    /// YAML, JSON and the other formats of configuration.
    Config,
}

impl Language {
    pub const COUNT: usize = Self::Config as usize + 1;

    pub fn name(self) -> &'static str {
        match self {
            Self::Rust => "rust",
            Self::Python => "python",
            Self::Java => "java",
            Self::Scala => "scala",
            Self::Sql => "sql",
            Self::Shell => "shell",
            Self::Config => "config",
        }
    }

    /// The folders of `lints/models` whose models apply to this language.
    pub fn model_folders(self) -> &'static [&'static str] {
        match self {
            Self::Rust => &["rust", "sql", "shell"],
            Self::Python => &["python", "sql", "shell"],
            Self::Java | Self::Scala => &["jvm", "sql", "shell"],
            Self::Sql => &["sql"],
            Self::Shell | Self::Config => &["sql", "shell"],
        }
    }

    /// Whether a bare name inside a method can mean a member of the method's own type.
    pub fn has_implicit_receiver(self) -> bool {
        self.is_jvm()
    }

    /// Whether its files can name those of the other languages on the JVM.
    pub fn is_jvm(self) -> bool {
        matches!(self, Self::Java | Self::Scala)
    }

    /// Whether any method of a type may replace one of a supertype, without saying so.
    pub fn inherits_methods(self) -> bool {
        self != Self::Rust
    }

    /// Whether its files hold only queries and settings.
    pub fn is_query(self) -> bool {
        matches!(self, Self::Sql | Self::Config)
    }

    /// Whether what looks like a field can be a call of a method.
    pub fn has_properties(self) -> bool {
        self != Self::Rust
    }

    /// Whether an import's path can start with a name of the importing scope.
    pub fn has_relative_imports(self) -> bool {
        self == Self::Rust
    }
}

/// A range of bytes in a file's text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The smallest span that covers both.
    pub fn to(self, other: Self) -> Self {
        Self {
            start: self.start.min(other.start),
            end: self.end.max(other.end),
        }
    }

    pub fn contains(self, inner: Self) -> bool {
        self.start <= inner.start && inner.end <= self.end
    }

    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

macro_rules! ids {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub u32);

        impl $name {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}
use ids;
ids!(FileId, NodeId, ScopeId, FunctionId, VariableId);

/// One lowered source file.
pub struct File {
    pub id: FileId,
    pub language: Language,
    /// The path below the project's root, with `/`.
    pub path: String,
    /// Files can name each other only within one realm, such as a Cargo workspace.
    pub realm: u32,
    /// The first scope is the file's own.
    pub scopes: Vec<Scope>,
    pub types: Vec<Type>,
    pub globals: Vec<Global>,
    pub functions: Vec<Function>,
    pub variables: Vec<Variable>,
    /// Modules, stored in other files, that this file declares to be test code.
    pub test_modules: Vec<String>,
    /// Its SQL statements, also those in strings.
    pub sql: statement::Outline,
    /// Its settings, if it is a configuration file or has a block of them.
    pub keys: keys::Keys,
    /// Annotations, attributes and decorators, each with what it stands on, in the order of that.
    annotations: Vec<(Annotated, NodeId)>,
    /// The same pairs, in the order of the annotations.
    annotated: Vec<(NodeId, Annotated)>,
    nodes: Vec<node::Data>,
    children: Vec<NodeId>,
    names: Vec<Box<str>>,
    tables: lookup::Tables,
}

/// What an annotation stands on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Annotated {
    /// The function with this root.
    Function(NodeId),
    /// The type at this index among the file's.
    Type(usize),
}

/// A place where names are declared and imported.
pub struct Scope {
    /// The absolute name under which the scope's declarations are known.
    pub module: String,
    /// Where a name is looked up when this scope lacks it.
    pub parent: Option<ScopeId>,
    pub imports: Vec<Import>,
}

pub struct Import {
    /// The name that it binds, or `None` for every name in `path`.
    pub name: Option<String>,
    /// Absolute, unless [`Language::has_relative_imports`].
    pub path: String,
}

pub struct Type {
    pub name: String,
    pub scope: ScopeId,
    pub shape: Shape,
    /// In order of declaration. Those of a variant stand in its own `Type`.
    pub fields: Vec<Field>,
    /// Paths of the types that it extends or implements, or that it is another name for.
    pub supertypes: Vec<String>,
    /// Names of its derives, annotations or decorators.
    pub marks: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// A struct, class or enum.
    Concrete,
    /// A trait or interface.
    Abstract,
    /// Another name for its only supertype.
    Alias,
    /// One case of its only supertype, named `Enum.Case`.
    Variant,
}

pub struct Field {
    pub name: String,
    pub declared: Declared,
}

/// A variable of a module. It is written by an `Assign` to its `Path`.
pub struct Global {
    pub name: String,
    pub scope: ScopeId,
    pub declared: Declared,
}

pub struct Function {
    pub name: String,
    /// The scope that declares it.
    pub home: ScopeId,
    /// The scope in which its body's names are looked up.
    pub scope: ScopeId,
    pub role: FunctionRole,
    /// The path of the type that it belongs to.
    pub owner: Option<String>,
    /// The path of the trait whose method it implements.
    pub implements: Option<String>,
    /// Whether its first parameter is the object that it is called on.
    pub has_receiver: bool,
    /// Whether code outside the project could call it.
    pub is_public: bool,
    pub returns: Declared,
    /// Its `Kind::Function` node.
    pub root: NodeId,
}

impl Function {
    /// A private function outside any type. [`Builder::function`] gives it its root.
    pub fn new(name: String, role: FunctionRole, scope: ScopeId) -> Self {
        Self {
            name,
            home: scope,
            scope,
            role,
            owner: None,
            implements: None,
            has_receiver: false,
            is_public: false,
            returns: Declared::new(),
            root: NodeId(0),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionRole {
    Plain,
    /// Runs when its owner is called, with the new object as its receiver.
    Constructor,
    /// Declared without a body.
    Abstract,
    /// Code outside any function, such as a global's initialiser.
    TopLevel,
}

pub struct Variable {
    pub name: Box<str>,
    pub declared: Declared,
}

/// The paths that a written type mentions, outermost first; empty when no type is written.
/// `Arc<HashMap<Key, Session>>` is `[Arc, HashMap, Key, Session]`.
pub type Declared = Vec<Box<str>>;

/// The part of a dotted path after its last dot.
pub fn last_segment(path: &str) -> &str {
    // Names are short, so a plain loop beats the set-up of `rsplit`.
    let dot = path.bytes().rposition(|it| it == b'.');
    dot.map_or(path, |it| &path[it + 1..])
}
