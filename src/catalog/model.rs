//! The format of a library's file in `lints/models`. `docs/models.md` describes it for users.

use anyhow::{Result, ensure};
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::rule::Rule;
use super::{Conditions, Fact, Level, Lint, Reason};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Library {
    /// Its `method` entries apply only where one of these modules is in use. If there are none,
    /// they apply everywhere.
    #[serde(default)]
    pub imports: Vec<String>,
    /// The repair of each lint in this library's terms, for files that use the library.
    #[serde(default)]
    pub help: FxHashMap<Lint, String>,
    #[serde(default)]
    pub names: FxHashMap<Fact, Vec<String>>,
    #[serde(default, rename = "model")]
    pub models: Vec<Model>,
    /// `parse` moves these to `models`.
    #[serde(default, rename = "rule")]
    rules: Vec<Rule>,
}

/// What some calls of a library have to do with time, records or jobs.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Model {
    /// Full names of functions, types and constants. `*Word` is any name whose last word is that,
    /// and `*.name` any call whose path ends so and that no other model describes.
    #[serde(default)]
    pub path: Vec<String>,
    /// Names of methods, for receivers whose type may not be written anywhere.
    #[serde(default)]
    pub method: Vec<String>,
    /// Names of fields, likewise.
    #[serde(default)]
    pub field: Vec<String>,
    /// Types whose variables it matches, and the functions that take or return one.
    #[serde(default)]
    pub types: Vec<String>,
    /// Base classes and traits whose subtypes' methods it matches: those in `method`, or else all.
    #[serde(default)]
    pub base: Vec<String>,
    /// Defaults to the library's.
    #[serde(default)]
    pub imports: Vec<String>,
    #[serde(default)]
    pub when: Conditions,
    pub role: Role,
    /// The additive roles about order act on each other only within one group.
    #[serde(default)]
    pub group: String,
    /// The keyword of the argument that `when` is about, of a write's key, or of a job's name. For
    /// a `column-write` it may start the name of a call in the same chain.
    pub keyword: Option<String>,
    /// The keyword of what a `keyed-write` writes. Its other arguments are then the key.
    pub written: Option<String>,
    /// For a `fault`, `order-fault` or `sink`.
    pub lint: Option<Lint>,
    /// The level of a `fault`, which defaults to the lint's. For a clock, the most severe one.
    pub level: Option<Level>,
    /// For a `harmless` or `injected` call.
    pub reason: Option<Reason>,
    /// For a `fault`: what happens to the user's data.
    pub message: Option<String>,
    /// For a `fault` in a dbt model: the columns that dbt fills with the present.
    #[serde(default)]
    pub fills: Vec<String>,
    /// The repair in the library's own terms.
    pub help: Option<String>,
    /// For a `fallback`: which argument, from 0, is the default. Without it, the last one is.
    pub default_argument: Option<usize>,
    /// For a `sink`: the one argument, from 0, that `lint` is about. The others are written.
    /// For a `harmless` call: the one that it clears. The others go on in its result.
    /// For a `convert`: the one that names its result.
    pub argument: Option<usize>,
    /// For a `sink`: keywords that only describe the call, such as a request's headers.
    #[serde(default)]
    pub except: Vec<String>,
    /// Code that uses the entry, with `//~` marks that the tests check.
    #[serde(default)]
    #[cfg_attr(not(test), expect(dead_code))]
    pub example: String,
    /// Whether a project wrote it, so that it may describe the project's own functions.
    #[serde(skip)]
    pub is_own: bool,
}

/// The roles before `OrderFault` say what happens to a value, and the first model that matches a
/// call decides. The rest are additive: every model that matches applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// Returns the present date and time.
    Calendar,
    /// Returns a reading of a clock that only measures spans.
    Monotonic,
    /// Returns the time since its receiver.
    Elapsed,
    /// Returns a time some way before the present.
    Cutoff,
    /// Compares its receiver with the present.
    CompareWithNow,
    /// Returns an identifier that holds the present.
    Id,
    /// Returns something that fires again and again.
    Interval,
    /// Waits for a span.
    Sleep,
    /// Waits for something else, and gives up after a span.
    Timeout,
    /// Returns something that counts per real time.
    Limiter,
    /// Depends on the clock whatever is done with its result.
    Fault,
    /// Gives the time from a clock that the job controls.
    Injected,

    /// Its arguments become data.
    Sink,
    /// Prints its arguments, which are data unless they read like a message.
    Print,
    /// Its arguments cannot change the output.
    Harmless,

    /// Returns its receiver or arguments in another form.
    Convert,
    /// Returns its receiver, or first argument, minus the other.
    Subtract,
    /// Returns its last argument minus the one before it, or minus its receiver.
    Between,
    Add,
    Compare,
    /// Tells whether its receiver is missing or failed.
    IsMissing,
    /// Tells whether its receiver is there.
    IsPresent,
    /// Keeps the elements for which its argument holds.
    Select,
    /// Returns what its function argument makes of its receiver.
    Map,
    /// Returns its receiver, or a default when that is missing.
    Fallback,
    /// Puts its arguments into its receiver.
    Store,
    /// Finds or makes its receiver's entry for a key.
    Entry,
    /// Returns nothing that depends on the time in its receiver or arguments.
    Forget,
    /// Returns a value that the job's user sets.
    Setting,
    /// Resumes a load from the columns that its arguments name, which hold a load time.
    Cursor,
    /// Fails.
    Reject,
    /// Fails unless its first argument holds.
    Require,

    /// Is reported wherever it matches, whatever the clock says.
    OrderFault,
    /// Starts a stream that has no end and no watermark. It is also a `Consumer`.
    Stream,
    /// Starts data that has an end.
    Batch,
    /// Gives a stream a watermark, on the column that its first argument names.
    Watermark,
    /// Adds the streams among its arguments to its receiver.
    Union,
    /// Makes a column that keeps the watermark of the column that it is given.
    KeepsWatermark,
    /// Makes a column that has no watermark, whatever it is given.
    LosesWatermark,
    /// Aggregates by the keys among its arguments.
    Aggregation,
    /// Remembers each value of the keys among its arguments.
    Deduplication,
    /// Joins its receiver with its first argument.
    Join,
    /// Works only on a stream that has a watermark.
    NeedsWatermark,
    /// Makes a query keep all its state.
    KeepsAll,
    /// Groups by event time, and drops what comes late.
    Window,
    /// Keeps what comes late for a window.
    Lateness,

    /// Gives the records of a stream, which have a timestamp. It is also an `Input`.
    Consumer,
    /// Reads a record's timestamp.
    Timestamp,
    /// Sends its arguments on without a timestamp.
    Producer,

    /// Overwrites what is stored under its first argument.
    KeyedWrite,
    /// Overwrites an item, whose key is out of sight.
    ItemWrite,
    /// Overwrites the columns that its arguments name, where a key conflicts.
    ColumnWrite,
    /// Overwrites the matched rows of a merge.
    Merge,
    /// Compares two values, or picks the greater.
    Comparison,
    /// Gives the greatest value of a column.
    Greatest,
    /// Reads what an earlier run stored.
    Load,
    /// Keeps the rows whose column is past a value that the program gives to the query around it.
    Bound,
    /// Is a clause of SQL whose result may depend on the order of arrival. In its `message`, `{time}`
    /// stands for the column that holds the row's time.
    Clause,
    /// Resumes each load from the greatest value of the column that its first argument names.
    Resume,

    /// Gives a result that depends on the host's zone.
    Zone,
    /// Makes a value that has no zone of its own.
    Zoneless,
    /// Gives its receiver a zone.
    Zoned,
    /// Uses the host's zone if its receiver is `Zoneless`.
    Conversion,
    /// Gives today's offset. In a group, its receiver must be `Zoneless`.
    Offset,

    /// Gives records that were read from outside the program.
    Input,
    /// Lists the files of an object store, which is how a pipeline polls one. It is also an `Input`.
    Listing,
    /// Makes a channel within the process, as a pair of its sender and its receiver.
    Channel,
    /// Hands its arguments to another task of the same process.
    Enqueue,
    /// Is a connection, client, statement or writer, which holds no records.
    Handle,
    /// Hands its arguments to a stream or topic.
    Publish,

    // These describe functions: those that a call is given, that an annotation stands on, that a
    // `base` declares, or whose signature has one of the `types`.
    /// An engine calls them with records.
    Callback,
    /// A server calls them with requests.
    Handler,
    /// A scheduler of pipelines runs them as steps of a job.
    Task,
    /// Declares a job, whose name is its `keyword` or first argument, or else its function's.
    Job,
    /// A program runs them beside its main work, on a schedule or from a queue of chores.
    Background,
    /// A scheduler runs them to learn whether to start a job, and a backfill does not.
    Sensor,
    /// A framework runs them as the program's `main`.
    EntryPoint,
    /// Starts a server.
    Serve,
    /// Makes an application that a server can run. A script may also make one for its database.
    Application,
    /// Draws part of a page, so that the script around it runs for each visit.
    Page,
}

impl Role {
    /// Whether the clock enters the program at such a call.
    pub fn is_source(self) -> bool {
        self as u8 <= Self::Injected as u8
    }

    /// Whether a node can play it beside other roles.
    pub fn is_additive(self) -> bool {
        self as u8 >= Self::OrderFault as u8
    }

    /// Whether whatever plays this role plays `other` too.
    pub fn implies(self, other: Self) -> bool {
        self == other
            || matches!(
                (self, other),
                (Self::Stream, Self::Consumer)
                    | (Self::Stream | Self::Consumer | Self::Listing, Self::Input)
            )
    }
}

impl Library {
    pub fn parse(text: &str) -> Result<Self> {
        let mut library: Self = toml::from_str(text)?;
        (library.models).extend(library.rules.drain(..).map(|it| it.0));
        for model in &mut library.models {
            let (path, method, field) = (&mut model.path, &mut model.method, &mut model.field);
            for names in [path, method, field, &mut model.types, &mut model.base] {
                *names = names.iter().flat_map(|it| alternatives(it)).collect();
            }
            if model.imports.is_empty() {
                model.imports.clone_from(&library.imports);
            }
            model.validate()?;
        }
        Ok(library)
    }
}

impl Model {
    /// Every path, method, field and type that it matches.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        [
            &self.path,
            &self.base,
            &self.method,
            &self.field,
            &self.types,
        ]
        .into_iter()
        .flatten()
    }

    fn validate(&self) -> Result<()> {
        let Some(name) = self.names().next() else {
            anyhow::bail!("a model has neither `path` nor `method`");
        };
        ensure!(
            self.role.is_additive()
                || self.types.is_empty() && self.base.is_empty() && !self.when.follow_values(),
            "`{name}`: `types`, `base` and conditions that look through variables need an additive role"
        );
        let is_fault = matches!(self.role, Role::Fault | Role::OrderFault);
        let needs_lint = is_fault || self.role == Role::Sink;
        ensure!(
            needs_lint == self.lint.is_some(),
            "`{name}`: `lint` belongs with the roles `fault`, `order-fault` and `sink`, which need it"
        );
        ensure!(
            (self.role == Role::Harmless) == self.reason.is_some() || self.role == Role::Injected,
            "`{name}`: `reason` belongs with the role `harmless`, which needs it"
        );
        ensure!(
            !is_fault || self.message.is_some(),
            "`{name}`: a `fault` needs a `message`"
        );
        Ok(())
    }
}

/// Spells out `a.{b,c}.d` as `a.b.d` and `a.c.d`. `::` is accepted for the dot.
fn alternatives(pattern: &str) -> Vec<String> {
    let group =
        (pattern.split_once('{')).and_then(|(before, rest)| Some((before, rest.split_once('}')?)));
    let Some((before, (choices, after))) = group else {
        return vec![
            pattern
                .replace("::", ".")
                .trim_start_matches("crate.")
                .to_owned(),
        ];
    };
    (choices.split(','))
        .flat_map(|choice| alternatives(&format!("{before}{}{after}", choice.trim())))
        .collect()
}
