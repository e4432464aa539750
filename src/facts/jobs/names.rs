//! What each job is called, and where it is declared.

use super::starts::{Start, is_dbt_model};
use super::{JobKind, Jobs};
use crate::catalog::Role;
use crate::ir::{Annotated, File, FileId, Kind, Node, Operator, Span};
use crate::limits;
use crate::lower::languages;
use crate::resolve::{TypeRef, writes_before};

impl<'a> Jobs<'_, 'a> {
    pub(super) fn name_of(&self, start: Start<'a>) -> String {
        match start {
            Start::Program(main) => self.program_name(main),
            Start::Declared(node) => self.declared_name(node),
            Start::Sql(file) => self.sql_name(file),
            Start::Routes(file) => {
                let file = &self.program.files[file.index()];
                let class = file.types.first().filter(|_| file.language.is_jvm());
                class.map_or_else(|| self.path(file.id), |it| it.name.clone())
            }
            Start::Class(holder) => self.class_name(holder),
            Start::Listener(root) if is_dbt_model(root) => languages::stem(&root.file.path).into(),
            Start::Listener(root)
            | Start::Background(root)
            | Start::Uncalled(root)
            | Start::Handler(root) => self.function_name(root),
            Start::Engine => unreachable!("an engine's job lies further back"),
        }
    }

    pub(super) fn place_of(&self, start: Start<'a>) -> (FileId, Span) {
        let at = |node: Node| (node.file.id, node.span());
        match start {
            Start::Sql(file) | Start::Routes(file) => (file, Span::default()),
            Start::Class(holder) => {
                let spans = self.program.functions_of(holder).iter();
                let spans = spans
                    .filter(|it| it.file.id == holder.file.id)
                    .map(|it| it.span());
                (holder.file.id, spans.min().unwrap_or_default())
            }
            Start::Program(node)
            | Start::Declared(node)
            | Start::Listener(node)
            | Start::Background(node)
            | Start::Uncalled(node)
            | Start::Handler(node) => at(node),
            Start::Engine => unreachable!("an engine's job lies further back"),
        }
    }

    pub(super) fn kind_at(&self, start: Start<'a>) -> JobKind {
        match start {
            Start::Program(main) => self.kind_of(main),
            Start::Routes(_) => JobKind::Service,
            Start::Sql(file) if self.is_run_by_hand(file) => JobKind::Tool,
            _ => JobKind::Pipeline,
        }
    }

    /// The path below the project's root, which is the same from any working directory.
    pub(super) fn path(&self, file: FileId) -> String {
        self.program.files[file.index()].path.clone()
    }

    fn program_name(&self, main: Node<'a>) -> String {
        let owner = (self.program.owner_of(main)).filter(|_| main.file.language.is_jvm());
        let target = &self.project.sources[main.file.id.index()].target;
        let is_script = crate::lower::ending(&main.file.path).is_none_or(|it| it == "sc");
        (owner.filter(|_| !is_script).map(|it| it.item.name.clone()))
            .or_else(|| target.clone())
            .unwrap_or_else(|| self.path(main.file.id))
    }

    fn class_name(&self, holder: TypeRef<'a>) -> String {
        self.member_name(holder.file, &holder.item.name)
    }

    /// `Orders.load` on the JVM, and `jobs/orders.py::load` elsewhere.
    pub(super) fn function_name(&self, root: Node<'a>) -> String {
        let name = root.function().map_or("", |it| &it.name);
        match root.function().and_then(|it| it.owner.as_ref()) {
            Some(owner) => self.member_name(root.file, &format!("{owner}.{name}")),
            None => self.member_name(root.file, name),
        }
    }

    fn member_name(&self, file: &File, name: &str) -> String {
        match file.language.is_jvm() {
            true => name.to_owned(),
            false => format!("{}::{name}", self.path(file.id)),
        }
    }

    /// The id that a declaration is given, or else its function's name, or else its file's path.
    fn declared_name(&self, declaration: Node<'a>) -> String {
        let models = self.program.parts(declaration);
        let keyword = (models.filter(|it| it.role == Role::Job)).find_map(|it| it.keyword.as_ref());
        let by_keyword =
            keyword.and_then(|key| declaration.arguments().find(|it| it.is_keyword(key)));
        let first = declaration
            .arguments()
            .next()
            .filter(|it| it.kind() != Kind::Named);
        let function = || match declaration.annotated().next()? {
            Annotated::Function(root) => Some(&*declaration.file.node(root).function()?.name),
            Annotated::Type(_) => None,
        };
        let id = (by_keyword.or(first)).and_then(|it| self.constant(it, limits::CONDITION_HOPS));
        (id.or_else(|| function().map(str::to_owned)))
            .unwrap_or_else(|| self.path(declaration.file.id))
    }

    /// The string that a value always is.
    fn constant(&self, value: Node<'a>, hops: u8) -> Option<String> {
        let writes = match value.kind() {
            Kind::Text => return Some(value.name().to_owned()),
            Kind::Named => return self.constant(value.child(0)?, hops),
            Kind::Template | Kind::Operator(Operator::Add) => {
                return value.children().map(|it| self.constant(it, hops)).collect();
            }
            Kind::Local(_) => writes_before(value),
            _ => self.program.global_uses(self.program.global(value)?),
        };
        let mut values = writes.iter().filter_map(|it| {
            let assignment = it.parent().filter(|it| it.kind() == Kind::Assign)?;
            assignment.child(1).filter(|value| value != it)
        });
        let only = values.next().filter(|_| values.next().is_none())?;
        self.constant(only, hops.checked_sub(1)?)
    }
}
