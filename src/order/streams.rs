//! `missing-watermark` and `dropped-late-data`: what lies before and after a stateful operator.

use super::conditions::words;
use super::upstream::Upstream;
use super::{Fault, Order};
use crate::catalog::{Lint, Model, Role};
use crate::ir::{Kind, Node};
use crate::{dataflow, limits};

const NO_WATERMARK: &str = "the stream has no watermark, so this state is kept for ever";
const STARTS: &str = "the stream starts here";
const DECLARED: &str = "the watermark is declared here";

/// What is known of the stream that reaches an operator.
struct Stream<'a> {
    upstream: Upstream<'a>,
    start: Option<Node<'a>>,
    watermark: Option<Node<'a>>,
}

impl Stream<'_> {
    fn lacks_watermark(&self) -> bool {
        self.watermark.is_none() && !self.upstream.has_gap
    }
}

impl<'a> Order<'_, 'a> {
    pub fn aggregation(&self, call: Node<'a>, model: &'a Model) -> Option<Fault<'a>> {
        // With no keys there is one row of state.
        call.arguments().next()?;
        let Some(mode) = self.first(
            &dataflow::methods_called_on(self.program, call),
            Role::KeepsAll,
            model,
        ) else {
            return self.deduplication(call, model);
        };
        let message = "complete mode ignores any watermark, so every group is kept for ever";
        let mut fault = Fault::new(Lint::Watermark, call, model, message);
        fault.help = self.models(mode).iter().find_map(|it| it.help.as_deref());
        let watermark = self
            .stream(call.receiver()?, model)
            .and_then(|it| it.watermark);
        Some((fault.with(watermark, DECLARED)).with(mode, "the mode is chosen here"))
    }

    pub fn deduplication(&self, call: Node<'a>, model: &'a Model) -> Option<Fault<'a>> {
        let stream = self.stream(call.receiver()?, model)?;
        let Some(watermark) = stream.watermark else {
            return self.without_watermark(call, model);
        };
        let column = self.text(watermark.arguments().next()?)?;
        let keys = self.columns(call.arguments())?;
        let message = format!(
            "the watermark is on `{column}`, which is not among the keys, so it evicts nothing"
        );
        let marked = self.marked_columns(&stream, model)?;
        (!keys
            .iter()
            .any(|it| marked.iter().any(|name| name.eq_ignore_ascii_case(it))))
        .then(|| Fault::new(Lint::Watermark, call, model, &message).with(watermark, DECLARED))
    }

    pub fn join(&self, call: Node<'a>, model: &'a Model) -> Option<Fault<'a>> {
        let left = self.stream(call.receiver()?, model)?;
        let right = self.stream(call.arguments().next()?, model)?;
        let fault = |message| Fault::new(Lint::Watermark, call, model, message);
        if left.lacks_watermark() && right.lacks_watermark() {
            let fault =
                fault("neither stream has a watermark, so the join keeps every row for ever");
            return Some(fault.with(left.start, STARTS).with(right.start, STARTS));
        }
        let mut marked = self.marked_columns(&left, model)?;
        marked.extend(self.marked_columns(&right, model)?);
        let condition = self.columns(call.arguments().skip(1))?;
        let message =
            "the join's condition bounds no watermarked time, so every row is kept for ever";
        (!condition
            .iter()
            .any(|it| marked.iter().any(|name| name.eq_ignore_ascii_case(it))))
        .then(|| (fault(message).with(left.watermark, DECLARED)).with(right.watermark, DECLARED))
    }

    pub fn without_watermark(&self, call: Node<'a>, model: &'a Model) -> Option<Fault<'a>> {
        let stream = self.stream(call.receiver()?, model)?;
        let message = match model.role {
            Role::Window => "the stream has no watermark, so these windows never close",
            _ => NO_WATERMARK,
        };
        let mut fault = Fault::new(Lint::Watermark, call, model, message);
        if model.role == Role::Window {
            fault.help = self
                .models(stream.start?)
                .iter()
                .find_map(|it| it.help.as_deref());
        }
        (stream.lacks_watermark()).then(|| fault.with(stream.start, STARTS))
    }

    pub fn late(&self, call: Node<'a>, model: &'a Model) -> Option<Fault<'a>> {
        let before = self.upstream(call.receiver()?).calls;
        let is_batch = self.first(&before, Role::Batch, model).is_some()
            && self.first(&before, Role::Stream, model).is_none();
        let is_kept = (self.first(
            &dataflow::methods_called_on(self.program, call),
            Role::Lateness,
            model,
        ))
        .is_some();
        let message =
            "records that arrive after their window has closed are dropped without a trace";
        (!is_batch && !is_kept).then(|| Fault::new(Lint::LateData, call, model, message))
    }

    /// `None` unless the value is seen to be a stream.
    fn stream(&self, value: Node<'a>, model: &Model) -> Option<Stream<'a>> {
        let upstream = self.upstream(value);
        let first = |part| self.first(&upstream.calls, part, model);
        let (start, watermark) = (first(Role::Stream), first(Role::Watermark));
        let is_stream = start.is_some() || watermark.is_some() && first(Role::Batch).is_none();
        is_stream.then_some(Stream {
            upstream,
            start,
            watermark,
        })
    }

    /// The names under which watermarked columns may go, or `None` if one is out of sight.
    fn marked_columns(&self, stream: &Stream<'a>, model: &Model) -> Option<Vec<&'a str>> {
        if stream.watermark.is_none() && stream.upstream.has_gap {
            return None;
        }
        let mut marked = Vec::new();
        for &call in stream.upstream.calls.iter().rev() {
            if self.first(&[call], Role::Watermark, model).is_some() {
                marked.extend(words(self.text(call.arguments().next()?)?));
            }
            let inner = call.arguments().flat_map(Node::descendants);
            for keeper in inner
                .chain([call])
                .filter(|&it| self.plays(it, Role::KeepsWatermark))
            {
                let operands = keeper.children().skip(usize::from(keeper == call));
                let operands = self.backward_slice(operands);
                let named = spelled(&operands);
                let is_lost = keeper != call
                    && keeper
                        .child(0)
                        .is_some_and(|it| self.plays(it, Role::LosesWatermark));
                if !is_lost && named.iter().any(|it| marked.contains(it)) {
                    marked.extend(named);
                    marked.push(crate::ir::last_segment(keeper.name()));
                }
            }
        }
        Some(marked)
    }

    /// Every name that the arguments spell, or `None` if there are none or one is out of sight.
    fn columns(&self, arguments: impl Iterator<Item = Node<'a>>) -> Option<Vec<&'a str>> {
        let values = |it| dataflow::values(self.program, it);
        let mut has_gap = false;
        let reached = dataflow::reachable(arguments.flat_map(values), limits::LINEAGE, |node| {
            if self.plays(node, Role::LosesWatermark) {
                return Vec::new();
            }
            // The first child may be the frame or module that holds the column.
            let is_of_frame = matches!(node.kind(), Kind::Field | Kind::Index | Kind::Method)
                && node.child(0).is_some_and(|it| self.is_frame(it));
            has_gap |= match node.kind() {
                Kind::Local(_) | Kind::Path => true,
                Kind::Field => !is_of_frame,
                Kind::Opaque => node.child(0).is_none(),
                _ => false,
            };
            let parts = node.children().skip(is_of_frame.into());
            parts.flat_map(values).collect()
        });
        Some(spelled(&reached.states))
            .filter(|it| !it.is_empty() && !has_gap && reached.is_complete)
    }

    fn is_frame(&self, node: Node<'a>) -> bool {
        let is_module = node.kind() == Kind::Path && self.program.global(node).is_none();
        let is_streamed =
            |&it: &Node<'a>| self.plays(it, Role::Stream) || self.plays(it, Role::Watermark);
        is_module
            || !node.is_call()
                && node.kind() != Kind::Index
                && self.upstream(node).calls.iter().any(is_streamed)
    }
}

fn spelled<'a>(nodes: &[Node<'a>]) -> Vec<&'a str> {
    let named =
        (nodes.iter()).filter(|it| matches!(it.kind(), Kind::Text | Kind::Field | Kind::Method));
    named.flat_map(|it| words(it.name())).collect()
}
