//! The `when` of a model.

use serde::Deserialize;

/// What must hold of a call for a model to apply.
#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", default)]
pub struct Conditions {
    /// The fewest positional arguments.
    pub at_least: usize,
    /// The most positional arguments.
    pub at_most: Option<usize>,
    /// One of these keywords is given.
    pub has: Vec<String>,
    /// None of these keywords is given.
    pub lacks: Vec<String>,
    /// An argument is one of these strings, numbers or constants, in any case.
    pub value: Vec<String>,
    /// No argument is one of these.
    pub not_value: Vec<String>,
    /// Each of these keywords, if it is given, is a string that is named like a time.
    pub names_time: Vec<String>,
    /// No argument has one of these types.
    pub not_type: Vec<String>,
    /// One of these calls stands in the same chain of methods.
    pub chained: Vec<String>,
    /// None of these calls stands in the same chain of methods.
    pub not_chained: Vec<String>,
    /// None of these calls stands earlier in that chain.
    pub not_earlier: Vec<String>,
    /// None of these methods is called on the result, also by way of variables, fields and returns.
    pub not_then: Vec<String>,
    /// The next call on the result, or something in its arguments, has one of these names.
    pub next: Vec<String>,
    /// The arguments of that call make no calls but these and those in `next`.
    pub next_only: Vec<String>,
    /// A string or key of this file that the arguments are made from has one of these at the start
    /// of a word.
    pub contains: Vec<String>,
    /// An argument has one of these types.
    pub of_type: Vec<String>,
    /// The receiver has one of these types.
    pub receiver: Vec<String>,
    /// The function, or one that it calls, uses one of these names.
    pub in_function: Vec<String>,
    /// The file uses one of these names.
    pub in_file: Vec<String>,
    /// The file uses none of these names.
    pub not_in_file: Vec<String>,
    /// Some file that can be named from here uses one of these names.
    pub in_project: Vec<String>,
    /// No such file uses any of these.
    pub not_in_project: Vec<String>,

    // The rest look through variables, constants and helpers. `order` evaluates them.
    /// The arguments are made from one of these names.
    pub given: Vec<String>,
    pub not_given: Vec<String>,
    /// None of these methods is called on what an argument is.
    pub not_then_given: Vec<String>,
    /// The first argument is of a project's type, whose file uses none of these names.
    pub own_lacks: Vec<String>,
    /// The receiver is a call of one of these, with no arguments.
    pub after: Vec<String>,
    /// Neither the receiver nor the first argument is such a call.
    pub not_after: Vec<String>,
    /// The file calls one of these, and this call is seen to run before all of them.
    pub before: Vec<String>,
    /// The whole chain of methods is made from none of these names.
    pub not_beside: Vec<String>,
    /// The receiver's name or type, or that of what made it, contains one of these, in any case.
    pub on: Vec<String>,
    /// The file uses a name from each of these lists.
    pub file: Vec<Vec<String>>,
    /// Whether the last argument, or the one with the model's `keyword`, is a span of no length.
    pub zero: Option<bool>,
    /// The argument at this position, from 0, is null.
    pub null_at: Option<usize>,
    /// The last argument is a known pattern with none of these outside its quotes.
    pub pattern_lacks: Vec<String>,
}

impl Conditions {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Whether any of them looks through variables, constants and helpers.
    pub fn follow_values(&self) -> bool {
        let lists = [
            &self.given,
            &self.not_given,
            &self.not_then_given,
            &self.own_lacks,
            &self.after,
            &self.not_after,
            &self.before,
            &self.not_beside,
            &self.on,
            &self.pattern_lacks,
        ];
        lists.iter().any(|it| !it.is_empty())
            || !self.file.is_empty()
            || self.zero.is_some()
            || self.null_at.is_some()
    }
}
