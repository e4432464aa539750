//! Whether setting a past time surely leaves a default out. It does not in
//! `if not day or day < oldest: day = oldest`, where the clock has the last word.

use super::{Preferred, origin};
use crate::catalog::{Role, snake_case};
use crate::dataflow;
use crate::facts::Facts;
use crate::facts::input::{self, Input};
use crate::facts::time::{self, Reading};
use crate::ir::{Kind, Node, Operator};
use crate::limits;

/// Whether `default` may be taken although the user has set each of the settings among its rivals.
pub fn overrides_setting<'a>(
    facts: &Facts<'_, 'a>,
    default: Node<'a>,
    rivals: &[Node<'a>],
) -> bool {
    let is_setting = |it: &&Node<'a>| origin(facts, **it) == Preferred::Setting;
    let mut settings = rivals.iter().filter(is_setting).peekable();
    settings.peek().is_some() && !settings.any(|&setting| Choice { facts, setting }.wins(default))
}

struct Choice<'f, 'p, 'a> {
    facts: &'f Facts<'p, 'a>,
    setting: Node<'a>,
}

impl<'a> Choice<'_, '_, 'a> {
    fn wins(&self, default: Node<'a>) -> bool {
        let (setting, hops) = (self.setting, limits::CONDITION_HOPS);
        if setting.root() != default.root() {
            return true;
        }
        let is_taken = conditions(setting, default).all(|(it, way)| self.can_make(it, way, hops));
        let is_returned = |node: Node| node.ancestors().any(|it| it.kind() == Kind::Return);
        let has_last_word = match setting > default {
            true => !is_returned(default),
            false => is_returned(setting),
        };
        // A handler, or one case of a `match`, is passed over before its own conditions are tested.
        let mut around = default.ancestors().take_while(|it| !setting.is_within(*it));
        let mut guards = conditions(default, setting).peekable();
        is_taken
            && (has_last_word
                || around.any(|it| it.kind() == Kind::Arm)
                || guards.peek().is_none()
                || guards.any(|(it, way)| self.can_make(it, !way, hops)))
    }

    /// Whether a user who sets a past time can be sure that the condition has the wanted value.
    fn can_make(&self, condition: Node<'a>, wanted: bool, hops: u8) -> bool {
        let program = self.facts.program;
        let first = |wanted| (condition.child(0)).is_none_or(|it| self.can_make(it, wanted, hops));
        let has_nothing = || condition.children().any(|it| it.kind() == Kind::Nothing);
        match (condition.kind(), program.role(condition)) {
            (Kind::Operator(Operator::Not), _) => first(!wanted),
            (Kind::Operator(operator @ (Operator::And | Operator::Or)), _) => self.can_make_joined(
                condition,
                (operator == Operator::Or) == wanted,
                wanted,
                hops,
            ),
            // Python's `a or b`
            (Kind::Fallback, _) => self.can_make_joined(condition, wanted, wanted, hops),
            (Kind::Operator(Operator::Equal), _) if has_nothing() => first(!wanted),
            (Kind::Operator(Operator::Less | Operator::Greater | Operator::Equal), _)
            | (_, Some(Role::Compare))
                if condition.children().any(|it| self.holds_clock(it)) =>
            {
                self.can_make_comparison(condition, wanted)
            }
            _ if self.is_the_setting(condition) => wanted,
            (Kind::Local(_), _) if hops > 0 => match dataflow::values(program, condition)[..] {
                [test] if !test.is_target() => self.can_make(test, wanted, hops - 1),
                _ => true,
            },
            _ => !self.asks_about_input(condition),
        }
    }

    fn can_make_joined(&self, whole: Node<'a>, needs_one: bool, wanted: bool, hops: u8) -> bool {
        let can_make = |it| self.can_make(it, wanted, hops);
        match needs_one {
            true => whole.children().any(can_make),
            false => whole.children().all(can_make),
        }
    }

    /// A past time is earlier than any near the present, so `if end > today: end = today` keeps it.
    fn can_make_comparison(&self, comparison: Node<'a>, wanted: bool) -> bool {
        let is_set = |it: Node<'a>| self.is_setting(it) && !self.holds_clock(it);
        let Some(side) = comparison.children().position(is_set) else {
            return false;
        };
        let name = snake_case(comparison.name());
        let is_less = match (comparison.kind(), name.trim_start_matches("is_")) {
            (Kind::Operator(Operator::Less), _) | (_, "before") => true,
            (Kind::Operator(Operator::Greater), _) | (_, "after") => false,
            _ => return true,
        };
        wanted == (is_less == (side == 0))
    }

    fn is_setting(&self, value: Node<'a>) -> bool {
        origin(self.facts, value) == Preferred::Setting
    }

    /// Whether the value is the setting at hand, or a variable that was given it.
    fn is_the_setting(&self, value: Node<'a>) -> bool {
        let holder = self.setting.parent().filter(|it| it.kind() == Kind::Assign);
        let mut places = holder
            .and_then(|it| it.child(0))
            .into_iter()
            .chain([self.setting]);
        places.any(|it| it.is_same_place(value))
    }

    fn holds_clock(&self, value: Node<'a>) -> bool {
        (value.descendants().take(limits::SMALL_EXPRESSION)).any(|it| {
            time::reading(self.facts, it) == Reading::Yes
                && !self.is_the_setting(it)
                && !self.is_setting(it)
        })
    }

    /// `orders.empty`, but not `"day" in config`, although that was read from a file too.
    fn asks_about_input(&self, condition: Node<'a>) -> bool {
        let is_about_settings = |part: Node<'a>| {
            self.is_setting(part) || self.setting.descendants().any(|it| it.is_same_place(part))
        };
        !condition.is_sql()
            && input::of(self.facts, condition) == Input::Yes
            && !(condition.descendants().take(limits::SMALL_EXPRESSION)).any(is_about_settings)
    }
}

/// The conditions on which `node` runs and `other` does not depend alike, each with the value that
/// leads to `node`.
fn conditions<'a>(node: Node<'a>, other: Node<'a>) -> impl Iterator<Item = (Node<'a>, bool)> {
    let ways = (node.self_and_ancestors()).take_while(move |it| !other.is_within(*it));
    ways.filter_map(|way| {
        let branch = way.parent().filter(|it| it.kind() == Kind::Branch)?;
        let condition = branch.child(0).filter(|it| *it != way)?;
        Some((condition, way.position() == 1))
    })
}
