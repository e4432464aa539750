//! Why a finding is left as it is, and what to do about it by hand.

/// Makes `Refusal` of rows that each have a variant, its label, its reason and its advice. Fields
/// are `String`s, apart from one after a `;`, which is a fixed phrase.
macro_rules! refusals {
    (@text $field:ident) => { String };
    ($($name:ident $(($only:ident))? $({ $($field:ident),+ $(; $phrase:ident)? })?
        => $label:literal, $reason:literal, $advice:literal;)+) => {
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub enum Refusal {
            $($name $((refusals!(@text $only)))? $({ $($field: String,)+ $($phrase: &'static str)? })?,)+
        }

        impl Refusal {
            /// A short name for the kind of reason, the reason, and what to do by hand.
            pub fn explain(&self) -> (&'static str, String, String) {
                match self {
                    $(Self::$name $(($only))? $({ $($field,)+ $($phrase)? })? => {
                        ($label, format!($reason), format!($advice))
                    })+
                }
            }
        }
    };
}

// A `place` is `path:line`, and `help` is as a rule the finding's own.
refusals! {
    NeedsRecordTime(help) => "record-time",
        "it needs each record's own time; one as-of for the whole run would only hide it",
        "{help}";
    Untraced(help) => "untraced",
        "the value could not be followed, so it is not known whether it may be frozen",
        "{help}";
    NotAReading(help) => "not-a-reading",
        "it is none of the plain readings of the calendar that `asof fix` can replace",
        "{help}";
    InString(help) => "in-string",
        "it is read by the database or shell that runs this string, not by the program",
        "{help}";
    Unbound { help; because } => "in-string",
        "it is SQL in a string, and cannot become a parameter because {because}",
        "{help}";
    NoParameter(help) => "no-parameter",
        "its statement has no date parameter or template that can stand in for it, and whatever runs it is out of sight",
        "{help}";
    NotADay(date) => "not-a-day",
        "it is no plain `current_date`, and `{date}` may hold only a day, without a time or a zone",
        "write `{date}` in its place if that is precise enough; otherwise give the query a parameter for the time";
    UnnamedColumn => "unnamed-column",
        "the database names the column after the read, so a repair would rename it",
        "give the column a name with `AS`, then run `asof fix` again";
    PrintedCode(place) => "printed-code",
        "an f-string prints the text of its own expression ({place}), which the repair would change",
        "write the label out in place of the `=`, then run `asof fix` again";
    AfterWait(place) => "after-wait",
        "the job may wait before it gets to {place}, so a time from its start would be old, and AS_OF cannot be read there",
        "read the as-of after the wait, and pass it down";
    Definition(help) => "definition",
        "it is part of a definition that the database keeps, which would keep a backfill's date too",
        "{help}";
    View(model) => "view",
        "`{model}` is a view, which would keep a backfill's date for everyone who queries it",
        "give the model `{{{{ config(materialized='table') }}}}`, then run `asof fix` again";
    LoadTime(column) => "load-time",
        "`{column}` records when the row was loaded, and a backdated one would mislead whatever checks freshness or resumes from it",
        "add \"{column}\" to `audit-columns` in the configuration";
    EndOfRun(name) => "end-of-run",
        "`{name}` records when some work ended, and the as-of is read before it starts",
        "keep the real clock here and suppress the finding";
    UpperBound(place) => "upper-bound",
        "the present itself bounds the records ({place}), and the as-of is read earlier, so a live run could lose those that come in between",
        "pass --unsafe-fixes if the next run picks those records up; otherwise keep the real clock here and suppress the finding";
    ZoneChange(place) => "zone-change",
        "it reads the local time, and the job sets its zone ({place}) where the as-of may have been read already",
        "set the zone in the entry point's first statements, then run `asof fix` again";
    Partial(place) => "partial",
        "the read at {place} stays on the real clock, and one query must not work with two different days",
        "repair that one first, then run `asof fix` again";
    OutsideTask(place) => "outside-task",
        "it runs when the scheduler loads the file ({place}), which is for no run in particular",
        "give a DAG a fixed `start_date`; move any other read into the task that needs it, then run `asof fix` again";
    UnseenCaller { function, place } => "unseen-caller",
        "{place} may call `{function}` in a way that cannot be followed, and a required parameter would break it",
        "add a keyword-only `as_of` parameter, and pass it from every caller";
    Mocked { name, place } => "mocked",
        "a test replaces `{name}` ({place}), and would no longer see what it expects",
        "add a keyword-only `as_of` parameter, and have the test pass its time in place of the mock";
    FailedCheck(problem) => "failed-check",
        "the repair was taken back because {problem}",
        "add a keyword-only `as_of` parameter, and pass it from every caller";
    MustDiffer(role) => "must-differ",
        "its values must differ within one run: it makes {role}, and one frozen value would collide and overwrite data",
        "make it unique with the record's own key or a counter, and take any date in it from `as_of`";
    Cursor { column, place } => "cursor",
        "`{column}` is a load time that a cursor reads ({place}), so rows that a backfill dated in the past would be skipped",
        "keep the real clock here and suppress the finding, and put the as-of time in a column of its own";
    SharedReading { place; purpose } => "shared-reading",
        "the same reading also {purpose} ({place}), which a frozen value would change",
        "give that use a reading of its own, then run `asof fix` again";
    Service(place) => "service",
        "it runs in a loop that is endless or waits for time to pass ({place}), so the time must not be frozen at start-up",
        "take the time from each record, or read it once per round and pass it down";
    Handler { receiver, place } => "handler",
        "it runs in a handler or callback given to `{receiver}` ({place}), so the time must not be frozen at start-up",
        "take the time from the request or record, or read it once per request and pass it down";
    ForeignTrait { function, name } => "foreign-trait",
        "`{function}` belongs to a library's trait or base class, `{name}`, which fixes its signature",
        "move the work to a function that takes `as_of`, or keep `as_of` in a field of the type";
    UsedAsValue { function, place } => "used-as-value",
        "the function `{function}` is used as a value ({place}), which fixes its signature",
        "call it there from a lambda, then run `asof fix` again; where it must be pickled, pass `as_of` by hand";
    UsedAsPointer { function, place } => "used-as-value",
        "the function `{function}` is used as a value ({place}), which fixes its signature",
        "call it there from a closure, then run `asof fix` again";
    Exported(function) => "exported",
        "`{function}` is exported, and a new parameter would break the callers that are out of sight",
        "pass --allow-api-changes, or add a variant of it that takes `as_of`";
    FixedSignature { function, by } => "fixed-signature",
        "`{by}` fixes the signature of `{function}`",
        "move the work to a function that takes `as_of`, and have this one pass it a time from its own arguments or from AS_OF";
    FixedMethod { function, by } => "fixed-signature",
        "`{by}` fixes the signature of `{function}`",
        "give the class an `as_of` field, fill it with the job's as-of wherever an object is made, and take the time from `self.as_of`";
    DocumentedCall { function, place } => "doc-example",
        "a documentation example calls `{function}` ({place}) in code that could not be parsed",
        "add the `as_of` parameter, and pass it in the example too";
    Macro(place) => "macro",
        "it is reached through a macro or through code that could not be parsed ({place})",
        "make `as_of` an argument of the macro";
    Initialiser(place) => "initialiser",
        "it runs in the initialiser of a static, or as the default of a field or parameter ({place}), which takes no argument",
        "compute the value from `as_of` at the entry point and pass it down";
    OwnClock(name) => "own-clock",
        "the time comes from the project's own clock, `{name}`",
        "give that clock a variant that returns the as-of time, and choose it at the entry point";
    OtherAsOf { name, place } => "other-as-of",
        "`{name}` ({place}) looks like an as-of but cannot stand in for the reading, and a second as-of could disagree with it",
        "derive the value from it if it is the job's as-of; otherwise rename it and run `asof fix` again";
    UncertainCall { function, place } => "uncertain-call",
        "only the compiler can tell whether the call at {place} means `{function}`",
        "add --ask-compiler to --diff, or run `asof fix` without --diff and --no-verify, or write out the receiver's type";
    OffLimits { path; because } => "off-limits",
        "the repair would edit {path}, which {because}",
        "pass `as_of` to it from the code that calls it";
    NotUtf8(path) => "not-utf8",
        "the repair would edit {path}, which is not UTF-8",
        "save the file as UTF-8, and run `asof fix` again";
    NoManifest => "no-manifest",
        "the file is in no Cargo package, so the repair cannot be checked by compiling it",
        "pass --no-verify";
    BrokeBuild(message) => "broke-build",
        "the repair was taken back because it broke the build: {message}",
        "apply it with --no-verify and resolve that message";
}

impl Refusal {
    pub fn other_as_of(place: String) -> Self {
        let name = "as_of".into();
        Self::OtherAsOf { name, place }
    }
}
