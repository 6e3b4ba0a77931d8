//! What a node's value means, how it reads, and which colour stands for it.

use std::collections::BTreeMap;

use treeforge_model::{Combine, Link, Model, Target, Tree};

use crate::colour::{CLASSES, Colour, DIVERGING, GREY, Ramp, SEQUENTIAL, TRACK, WHITE};
use crate::words::numbers::{number_within, signed, whole_percent};
use crate::words::{Room, score_names};

/// A node with more values than this lists only the first few.
const MOST_VALUES: usize = 4;

/// A node's value, as every view shows it.
pub(crate) struct NodeValue {
    /// One phrase for each target, such as `Gentoo 98%`.
    pub(crate) phrases: Vec<String>,
    /// The colour of the first target's value or class.
    pub(crate) colour: Colour,
    /// A background that stands for the same value.
    pub(crate) fill: Colour,
    /// The parts of a bar, which add up to 1: the classes, or how far up the scale the value is.
    pub(crate) mix: Vec<(Colour, f64)>,
}

/// The meaning of the colours.
#[derive(Clone)]
pub(crate) enum Legend {
    /// The classes that have a colour of their own. Any others are grey.
    Classes(BTreeMap<usize, Colour>),
    /// A continuous scale between two values.
    Values(Ramp, [f64; 2]),
}

/// Reads the values of one tree.
pub(crate) struct Scale<'a> {
    model: &'a Model,
    tree: &'a Tree,
    /// Whether a node holds a prediction, rather than one term of a sum.
    pub(crate) predicts: bool,
    pub(crate) legend: Legend,
    /// The names of the tree's scores.
    pub(crate) scores: Vec<String>,
}

impl<'a> Scale<'a> {
    /// A scale that spans the values of these nodes.
    pub(crate) fn new(model: &'a Model, tree: &'a Tree, nodes: &[usize]) -> Self {
        let predicts = model.link == Link::Identity
            && model.calibration.is_empty()
            && tree.scores().len() == model.n_scores()
            && (model.trees.len() == 1 || model.combine != Combine::Sum)
            && model.targets.iter().all(|target| target.cutoff.is_none());
        let scores = score_names(model).skip(tree.scores().start).take(tree.scores().len());
        let legend = Legend::Classes(BTreeMap::new());
        let mut scale = Self { model, tree, predicts, legend, scores: scores.collect() };
        scale.legend = if predicts && model.is_classifier() {
            scale.class_legend(nodes)
        } else {
            scale.value_legend(nodes)
        };
        scale
    }

    fn values(&self, node: usize) -> Vec<f64> {
        let mut values = self.tree.value(node);
        if self.predicts {
            let rounds = self.model.n_rounds() as f64;
            values.iter_mut().zip(&self.model.base_scores).for_each(|(v, b)| *v += b / rounds);
        }
        values
    }

    /// When colours run short, they go to the classes that the largest leaves predict.
    fn class_legend(&self, nodes: &[usize]) -> Legend {
        let target = &self.model.targets[0];
        let mut classes: Vec<usize> = (0..target.classes.len()).collect();
        if classes.len() > CLASSES.len() {
            let mut weights = vec![0.0; classes.len()];
            for &node in nodes {
                let class = target.class_of(&self.values(node)[..classes.len()]);
                weights[class] += self.tree.nodes()[node].weight.max(f64::MIN_POSITIVE);
            }
            classes.sort_by(|&a, &b| weights[b].total_cmp(&weights[a]));
            classes.retain(|&class| weights[class] > 0.0);
        }
        Legend::Classes(classes.into_iter().zip(CLASSES).collect())
    }

    fn value_legend(&self, nodes: &[usize]) -> Legend {
        let values = nodes.iter().chain(&[0]).map(|&node| self.values(node)[0]);
        let (low, high) =
            values.fold((f64::MAX, f64::MIN), |(low, high), x| (low.min(x), high.max(x)));
        if self.predicts || low >= 0.0 || high <= 0.0 {
            Legend::Values(SEQUENTIAL, [low, high])
        } else {
            let reach = high.max(-low);
            Legend::Values(DIVERGING, [-reach, reach])
        }
    }

    pub(crate) fn read(&self, node: usize, room: Room) -> NodeValue {
        let values = self.values(node);
        match &self.legend {
            Legend::Classes(colours) => self.read_classes(&values, colours, room),
            Legend::Values(ramp, [low, high]) => {
                let position = (values[0] - low) / (high - low);
                let colour = ramp.at(position);
                // The bar grows from zero if that is the middle, and else from the low end.
                let origin = if *low == -high { 0.5 } else { 0.0_f64 };
                let end = if position.is_nan() { 1.0 } else { position.clamp(0.03, 1.0) };
                let (from, to) = (origin.min(end), origin.max(end));
                let mix = vec![(TRACK, from), (colour, to - from), (TRACK, 1.0 - to)];
                let phrases = values.iter().map(|&value| self.number(value));
                let phrases = labelled(self.scores.iter(), phrases, room);
                NodeValue { phrases, colour, fill: colour, mix }
            }
        }
    }

    /// A value, with enough digits to tell it from the tree's others.
    pub(crate) fn number(&self, value: f64) -> String {
        let spread =
            if let Legend::Values(_, [low, high]) = self.legend { high - low } else { 1.0 };
        let text = number_within(value, spread);
        if self.predicts { text } else { signed(text) }
    }

    fn read_classes(
        &self,
        shares: &[f64],
        colours: &BTreeMap<usize, Colour>,
        room: Room,
    ) -> NodeValue {
        let phrase = |target: &Target, shares: &[f64]| {
            let class = target.class_of(shares);
            let name = room.name(&target.classes[class]);
            let colon = if name.ends_with(char::is_numeric) { ":" } else { "" };
            format!("{name}{colon} {}", whole_percent(shares[class]))
        };
        let phrases = self.model.target_scores().map(|(target, at)| phrase(target, &shares[at]));
        let phrases = labelled(self.model.targets.iter().map(|target| &target.name), phrases, room);

        let first = &self.model.targets[0];
        let colour = *colours.get(&first.class_of(&shares[..first.classes.len()])).unwrap_or(&GREY);
        let mut mix: Vec<_> = colours.iter().map(|(&at, &colour)| (colour, shares[at])).collect();
        mix.push((GREY, 1.0 - mix.iter().map(|(_, share)| share).sum::<f64>()));
        mix.retain(|&(_, share)| share > 1e-3 && share < 1.001);
        NodeValue { phrases, colour, fill: colour.towards(WHITE, 0.8), mix }
    }
}

/// Puts its name before each phrase, unless there is only one.
fn labelled<'a>(
    names: impl ExactSizeIterator<Item = &'a String>,
    phrases: impl Iterator<Item = String>,
    room: Room,
) -> Vec<String> {
    let count = names.len();
    if count == 1 {
        return phrases.collect();
    }
    let shown = if count > MOST_VALUES { MOST_VALUES - 1 } else { count };
    let labelled = names.zip(phrases).map(|(name, text)| format!("{}: {text}", room.name(name)));
    let rest = (count > shown).then(|| format!("and {} more", count - shown));
    labelled.take(shown).chain(rest).collect()
}
