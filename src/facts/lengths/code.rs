//! The value of an expression of code, through arithmetic, constants, calls and defaults.

use super::amount::{DAY, Length, unit_in_name, unit_of_word};
use super::{Lengths, Scope, WORDS, literal};
use crate::catalog::snake_case;
use crate::dataflow::{self, Point};
use crate::ir::{Kind, Node, Operator, Span, last_segment};

impl<'a> Lengths<'_, 'a> {
    pub(super) fn evaluate(&self, point: Point<'a>) -> Option<Length> {
        self.step()?;
        if self.open.borrow().contains(&point.node) {
            return None;
        }
        self.open.borrow_mut().push(point.node);
        let length = self.value_at(point);
        self.open.borrow_mut().pop();
        length
    }

    fn value_at(&self, point: Point<'a>) -> Option<Length> {
        let node = point.node;
        let inner = |it| self.evaluate(point.at(it));
        let written = |mut length: Length| {
            length.defined.push((node.file.id, node.span()));
            length
        };
        let mut length = match (node.kind(), &Vec::from_iter(node.children())[..]) {
            (Kind::Number, _) => written(Length::new(number(node.name())?)),
            (Kind::Path | Kind::Field, _) if last_segment(node.name()) == "ZERO" => {
                Length::new(0.0)
            }
            (Kind::Text, _) => written(literal::measure(node.name())?),
            (Kind::Template, _) => {
                let text = self.text(node).trim_start_matches(char::is_alphabetic);
                self.filled(text, Scope::at(node.file.id, node.span()))
                    .measure()?
            }
            (Kind::Named, &[value]) => inner(value)?.or_unit(unit_in_name(node.name())),
            (
                Kind::Operator(Operator::Add | Operator::Subtract | Operator::Scale),
                &[left, right],
            ) => inner(left)?.combined(self.sign(left, right)?, inner(right)?)?,
            (Kind::Operator(_) | Kind::Opaque, &[only]) => match self.text(node).starts_with('-') {
                true => inner(only)?.negated(),
                false => inner(only)?,
            },
            (Kind::Fallback | Kind::Operator(Operator::Or), &[preferred, default]) => {
                self.with_default(Some(point.at(preferred)), point.at(default))?
            }
            _ if node.is_call() => self
                .of_library(point)
                .or_else(|| self.of_definitions(point))?,
            _ => (self.of_definitions(point))
                .or_else(|| self.of_library(point))
                .or_else(|| self.of_option(point))?
                .named(last_segment(node.name())),
        };
        length.is_default |= node
            .parent()
            .is_some_and(|it| it.kind() == Kind::Parameter && it.child(1) == Some(node));
        Some(length)
    }

    /// The default is worked out first, since the search for the other may use up the budget.
    fn with_default(&self, preferred: Option<Point<'a>>, default: Point<'a>) -> Option<Length> {
        let default = self.evaluate(default).map(Length::into_default);
        let steps = self.steps.get();
        self.steps.set(steps / 2);
        let preferred = preferred.and_then(|it| self.evaluate(it));
        self.steps.set(self.steps.get() + steps / 2);
        preferred.or(default)
    }

    /// The operator between two operands.
    pub(super) fn sign(&self, left: Node, right: Node) -> Option<char> {
        let (start, end) = (left.span().end, right.span().start);
        match self
            .text_at(left.file.id, Span { start, end })
            .trim_matches(|it| !"+-*/%<>&|^".contains(it))
        {
            "//" => Some('/'),
            sign => sign.parse().ok(),
        }
    }

    /// The value that all definitions agree on. Where some are out of sight, it is a default.
    fn of_definitions(&self, point: Point<'a>) -> Option<Length> {
        let earlier = dataflow::definitions(self.program, point);
        let known = Vec::from_iter(earlier.iter().filter_map(|it| self.evaluate(*it)));
        let mut first = known.first()?.clone();
        first.is_default |= known.len() < earlier.len();
        let agrees = |it: &Length| (it.number, it.unit) == (first.number, first.unit);
        // Zero is what a count starts from, and says nothing of its later values.
        let is_sound = first.number != 0.0 || known.len() == earlier.len();
        (is_sound && known.iter().all(agrees)).then_some(first)
    }

    /// A call that makes, converts or looks up a length, or a property such as `24.hours`.
    fn of_library(&self, point: Point<'a>) -> Option<Length> {
        let call = point.node;
        let inner = |it| self.evaluate(point.at(it));
        let name = snake_case(last_segment(call.name()));
        let is_in = |list: &[String]| list.contains(&name);
        let receiver = call
            .child(0)
            .filter(|_| matches!(call.kind(), Kind::Method | Kind::Field));
        let arguments = Vec::from_iter(call.arguments());
        // `Days::new(30)` and `TimeUnit.HOURS.toMillis(2)` have a unit before the call's own name.
        let outer = receiver.map(Node::name).or(call.name().rsplit('.').nth(1));
        let outer = outer.and_then(|it| unit_of_word(last_segment(it)));
        let unit = unit_in_name(&name).or(outer.filter(|_| name == "new"));
        if let Some(default) = arguments
            .iter()
            .find(|it| it.is_keyword("default") || it.is_keyword("default_var"))
        {
            return Some(inner(*default)?.into_default());
        }
        if !self.program.callees(call).is_empty() && !is_in(&WORDS.getters) {
            return None;
        }
        let is_unit = |it: &Node| it.kind() == Kind::Named && unit_of_word(it.name()).is_some();
        let named_unit = |it: Node| unit_of_word(last_segment(it.without_keyword().name()));
        match arguments[..] {
            // `Time.of(5, TimeUnit.SECONDS)`
            [amount, last]
                if !is_unit(&last) && named_unit(last).is_some() && last.variable().is_none() =>
            {
                Some(inner(amount)?.or_unit(named_unit(last)))
            }
            // `timedelta(3)` and `duration(days=1, hours=6)`
            [_, ..] if is_in(&WORDS.days_first) || arguments.iter().all(is_unit) => {
                let positional = |at| {
                    [DAY, 1.0]
                        .get(at)
                        .copied()
                        .filter(|_| is_in(&WORDS.days_first))
                };
                let terms = arguments.iter().enumerate();
                let mut terms = terms.map(|(at, it)| Some(inner(*it)?.or_unit(positional(at))));
                let first = terms.next()??;
                terms.try_fold(first, |sum, it| sum.combined('+', it?))
            }
            [] if unit.is_some() => match inner(receiver?)? {
                length if length.unit.is_none() && unit_of_word(&name).is_some() => {
                    Some(length.or_unit(unit))
                }
                length => Some(length.counted_in(unit?)),
            },
            [amount]
                if unit.is_some() && !name.starts_with("minus") && !name.starts_with("plus") =>
            {
                match outer {
                    Some(own) if name.starts_with("to_") => {
                        Some(inner(amount)?.or_unit(Some(own)).counted_in(unit?))
                    }
                    _ => Some(inner(amount)?.or_unit(unit)),
                }
            }
            [default, ..] if is_in(&WORDS.fallbacks) => {
                self.with_default(receiver.map(|it| point.at(it)), point.at(default))
            }
            [key, .., default] if is_in(&WORDS.getters) => {
                let length = inner(default)?.into_default();
                Some(length.named(key.name()))
            }
            [key] if is_in(&WORDS.getters) => match key.kind() {
                Kind::Text => self.of_key(key),
                _ => Some(inner(key)?.into_default())
                    .filter(|_| key.kind() != Kind::Number && key.variable().is_none()),
            },
            [.., last] if is_in(&WORDS.conversions) => {
                let of_argument = || {
                    inner(if name == "then_some" {
                        last
                    } else {
                        arguments[0]
                    })
                };
                receiver.and_then(inner).or_else(of_argument)
            }
            [] if is_in(&WORDS.conversions) => inner(receiver?),
            _ => None,
        }
    }

    /// The date that an expression spells, as `datetime(2024, 3, 1)` or in a string, with its place.
    pub fn date_of(&self, node: Node<'a>) -> Option<(String, Node<'a>)> {
        let date = |it: Node<'a>| {
            let bare = it.arguments().map(Node::without_keyword);
            let parts = Vec::from_iter(bare.map_while(|it| it.name().parse::<u16>().ok()));
            match parts[..] {
                [year, month, day, ..] => Some(format!("{year:04}-{month:02}-{day:02}")),
                _ => literal::date(it.name()).map(str::to_owned),
            }
        };
        let values = dataflow::values(self.program, node).into_iter();
        let defaults = node.occurrences().filter_map(|it| {
            it.parent()
                .filter(|it| it.kind() == Kind::Parameter)?
                .child(1)
        });
        let mut parts = values.chain(defaults).flat_map(Node::descendants);
        parts.find_map(|it| Some((date(it)?, it)))
    }
}

/// `1_000`, `60L`, `1e3` or `0.5f`.
fn number(spelling: &str) -> Option<f64> {
    let digits = spelling.replace(['_', ' '], "");
    digits.trim_end_matches(char::is_alphabetic).parse().ok()
}
