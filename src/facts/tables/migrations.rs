//! Schema migrations: which files are such, in which order they run, and what a later one replaces.

use rustc_hash::FxHashMap;

use super::{Standing, StatementRef, Tables};
use crate::catalog::Words;
use crate::ir::statement::{Object, Verb};
use crate::ir::{File, Node};

pub struct History<'a> {
    /// By file.
    migrations: Vec<Option<Migration<'a>>>,
    /// The statements that replace, drop or alter an object, by series and its name in lower case.
    changes: FxHashMap<(&'a str, String), Vec<StatementRef<'a>>>,
}

struct Migration<'a> {
    /// The folder that holds the migrations of one database.
    series: &'a str,
    /// Empty where the path does not tell, as with Alembic's hashes.
    version: Vec<u64>,
    is_down: bool,
}

impl<'a> Tables<'a> {
    pub(super) fn standing_in_migration(&self, node: Node<'a>) -> Standing {
        let history = self.history.get_or_init(|| History::new(self.files));
        if history.migrations[node.file.id.index()].is_none() {
            return match self.is_redefined_by_later_script(node) {
                true => Standing::Superseded,
                false => Standing::Live,
            };
        }
        if history.undoes(node) {
            return Standing::Superseded;
        }
        let Some(statement) = self.statement_of(node) else {
            return Standing::OneOff;
        };
        let definition = statement.routine().unwrap_or(statement);
        let is_lasting = match definition.verb {
            Verb::CreateTable | Verb::CreateOther | Verb::Alter => true,
            // `CREATE TABLE AS` runs its query once.
            Verb::CreateView => definition.outline.object == Object::View,
            _ => return Standing::OneOff,
        };
        let column = self
            .column_of(node)
            .filter(|_| definition.verb != Verb::CreateView);
        match history.is_replaced(definition, column.map(|it| it.name)) {
            true => Standing::Superseded,
            false if is_lasting => Standing::Live,
            false => Standing::OneOff,
        }
    }
}

impl<'a> History<'a> {
    fn new(files: &'a [File]) -> Self {
        let mut history = Self {
            migrations: files.iter().map(Migration::of).collect(),
            changes: FxHashMap::default(),
        };
        for file in files {
            let Some(series) = history.migrations[file.id.index()]
                .as_ref()
                .map(|it| it.series)
            else {
                continue;
            };
            for statement in StatementRef::all(file) {
                let outline = statement.outline;
                let changes = outline.replaces || !outline.redefined.is_empty();
                if let Some(name) = statement.target
                    && changes
                    && outline.routine.is_none()
                    && !history.undoes(statement.node)
                {
                    let key = (series, name.to_ascii_lowercase());
                    history.changes.entry(key).or_default().push(statement);
                }
            }
        }
        history
    }

    fn undoes(&self, node: Node) -> bool {
        let file = node.file;
        self.migrations[file.id.index()]
            .as_ref()
            .is_some_and(|it| it.is_down)
            || file.sql.undo_from.is_some_and(|it| it < node.span().start)
            || node
                .function()
                .is_some_and(|it| matches!(&*it.name, "down" | "downgrade"))
    }

    /// Whether a later statement replaces or drops the object, or redefines this column of it.
    fn is_replaced(&self, definition: StatementRef<'a>, column: Option<&str>) -> bool {
        let migration = |it: StatementRef| self.migrations[it.node.file.id.index()].as_ref();
        let (Some(own), Some(table)) = (migration(definition), definition.table()) else {
            return false;
        };
        let is_later = |other: StatementRef| match other.node.file.id == definition.node.file.id {
            true => other.outline.span.start > definition.outline.span.start,
            false => {
                !own.version.is_empty()
                    && migration(other).is_some_and(|it| it.version > own.version)
            }
        };
        let class = |it: StatementRef| match it.outline.object {
            Object::View | Object::TemporaryTable => Object::Table,
            other => other,
        };
        let is_column = |name: &str| column.is_some_and(|it| it.eq_ignore_ascii_case(name));
        let changes = self
            .changes
            .get(&(own.series, table.name.to_ascii_lowercase()));
        changes.into_iter().flatten().any(|&other| {
            is_later(other)
                && class(other) == class(definition)
                && other.table().is_some_and(|it| it.fits_schema(table.schema))
                && (other.outline.replaces
                    || other.outline.redefined.iter().any(|it| is_column(it)))
        })
    }
}

impl<'a> Migration<'a> {
    fn of(file: &'a File) -> Option<Self> {
        let path = file.path.as_str();
        let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
        let stem = name.rsplit_once('.').map_or(name, |it| it.0);
        let mut ends = folders
            .match_indices('/')
            .map(|it| it.0)
            .chain([folders.len()]);
        let home = ends.find(|&end| {
            let folder = folders[..end].rsplit('/').next().unwrap_or_default();
            let last = folder.rsplit(['_', '-']).next().unwrap_or_default();
            Words::MigrationFolder.include(&last.to_ascii_lowercase())
        });
        let direction = stem.rsplit(['.', '_', '-']).next().unwrap_or_default();
        let mut is_down = matches!(direction, "down" | "rollback" | "undo" | "revert");
        let (series, version) = match (flyway_prefix(stem), home) {
            (Some((letter, version)), _) => {
                is_down = letter == 'U';
                let top = folders.split('/').next().unwrap_or_default();
                (home.map_or(top, |it| &folders[..it]), version)
            }
            (None, Some(end)) => {
                let below = path[end + 1..].split('/');
                let version: Vec<u64> = below.flat_map(leading_numbers).collect();
                let home = &folders[..end];
                let is_alembic = folders.ends_with("/versions") && name.ends_with(".py");
                let is_liquibase =
                    file.language.is_query() && home.to_ascii_lowercase().contains("change");
                // A package of this name may as well hold a pipeline that migrates data.
                if version.is_empty() && !is_alembic && !is_liquibase {
                    return None;
                }
                // Alembic's files start with a hash, which may start with digits.
                let is_hash = is_alembic
                    && !stem
                        .split('_')
                        .next()?
                        .bytes()
                        .all(|it| it.is_ascii_digit());
                (home, if is_hash { Vec::new() } else { version })
            }
            // sqlx's `1_orders.up.sql` and diesel's `2024-01-01_orders/up.sql`, in any folder.
            (None, None) if name == "up.sql" || name == "down.sql" => {
                let (series, folder) = folders.rsplit_once('/').unwrap_or(("", folders));
                (series, leading_numbers(folder))
            }
            (None, None) if name.ends_with(".up.sql") || name.ends_with(".down.sql") => {
                (folders, leading_numbers(stem))
            }
            (None, None) => return None,
        };
        Some(Self {
            series,
            version,
            is_down,
        })
    }
}

/// The letter and version in Flyway's and schemachange's `V1.2__name`. `R__name` runs after all others.
fn flyway_prefix(stem: &str) -> Option<(char, Vec<u64>)> {
    let prefix = stem.split_once("__")?.0;
    match (prefix.chars().next()?, prefix.get(1..)?) {
        ('R', "") => Some(('R', vec![u64::MAX])),
        (letter @ ('V' | 'U'), version) if version.starts_with(|it: char| it.is_ascii_digit()) => {
            Some((letter, leading_numbers(version)))
        }
        _ => None,
    }
}

/// The numbers that start `0002_orders`, `2024-01-31-orders`, `v1.2` or SeaORM's `m20240131_000001_orders`.
pub(super) fn leading_numbers(name: &str) -> Vec<u64> {
    let name = name.strip_prefix(['v', 'V', 'm']).unwrap_or(name);
    let parts = name.split(['.', '_', '-']);
    parts.map_while(|it| it.parse().ok()).collect()
}
