//! The functions that users call, and what lies between them and a layout.

mod arithmetic;
mod batch;
mod emulate;
mod finish;
mod math;
mod range;
mod scale;
mod self_test;
mod sums;

use std::rc::Rc;

use treeforge_model::{Combine, Link, Model};

use crate::domain::Domain;
use crate::forest::Forest;
use crate::ir::{
    Array, Block, Call, Dim, Expr, Function, Linkage, Program, Shape, Statement, Type,
};
use crate::layout::{Compact, Inputs, Kernel, Kernels};
use crate::rewrite::{self, Rewritten};
use crate::{Entry, Layout, Options};
pub(crate) use arithmetic::Arithmetic;
use batch::Batch;
use emulate::Emulated;
use sums::Sums;

/// A call is slow on a microcontroller, and a model of this size is quick to optimise in one piece.
const MAX_INLINED_NODES: usize = 4096;

pub(crate) struct Emitted {
    pub(crate) program: Program,
    /// The most tests that a row takes in the first function.
    pub(crate) most_tests: usize,
}

/// All the code for a model.
pub(crate) fn program(rewritten: &Rewritten, domain: &Domain, options: &Options) -> Emitted {
    let (model, inputs, output) = (&*rewritten.model, domain.inputs, options.output_type());
    let program = Program::new(options.is_for_firmware());
    let mut emitter = Emitter { program, model, domain, options, inputs, output, most_tests: None };
    emitter.entries();
    if options.is_for_firmware() && model.n_nodes() <= MAX_INLINED_NODES {
        emitter.program.allow_inlining();
    }
    if options.only.is_none() {
        range::emit(&mut emitter.program, model, domain, output);
    }
    scale::emit(&mut emitter.program, rewritten, options, inputs);
    if options.self_test {
        let (entry, result) = (options.first_entry(), emitter.result(options.first_entry()));
        self_test::emit(&mut emitter.program, model, domain, entry, &result);
    }
    Emitted { program: emitter.program, most_tests: emitter.most_tests.unwrap_or(0) }
}

struct Emitter<'a> {
    program: Program,
    model: &'a Model,
    domain: &'a Domain,
    options: &'a Options,
    inputs: Inputs,
    output: Type,
    most_tests: Option<usize>,
}

impl Emitter<'_> {
    fn entries(&mut self) {
        let model = self.model;
        let mut entries: Vec<_> = [Entry::Predict, Entry::PredictProba, Entry::PredictRaw]
            .into_iter()
            .filter(|entry| *entry != Entry::PredictProba || model.is_classifier())
            .filter(|entry| self.options.only.is_none_or(|only| only == *entry))
            .collect();

        let has_answers = model.trees.len() == 1
            && model.targets.len() == 1
            && (model.is_classifier() || model.link == Link::Identity);
        if entries[0] == Entry::Predict && has_answers {
            self.answers();
            entries.remove(0);
            if !model.is_classifier() && entries.pop().is_some() {
                self.raw_from_answer();
            }
        } else if entries[0] == Entry::Predict && model.is_classifier() && self.inputs.no_fpu {
            self.class_without_floats();
            entries.remove(0);
        }
        let arithmetic = match self.output.is_float() {
            true => Arithmetic::Floats(model.score_precision),
            false => Arithmetic::Integers(self.output),
        };
        if !entries.is_empty() {
            self.sums(&entries, model, arithmetic);
        }
    }

    /// `predict` for an ensemble of classifiers: by counting where that is exact, and otherwise by
    /// doing just what an FPU would.
    fn class_without_floats(&mut self) {
        match rewrite::in_whole_numbers(self.model) {
            Some((whole, ty)) => self.sums(&[Entry::Predict], &whole, Arithmetic::Integers(ty)),
            None => {
                let arithmetic = Arithmetic::Emulated(Emulated(self.model.score_precision));
                self.sums(&[Entry::Predict], self.model, arithmetic);
            }
        }
    }

    fn result(&self, entry: Entry) -> Shape {
        let model = self.model;
        let numbers = |dims| Shape { ty: self.output, alias: Some("Output"), dims };
        match (entry, model.is_classifier(), model.targets.len()) {
            (Entry::PredictRaw, ..) => numbers(vec![Dim::Named("N_SCORES", model.n_scores())]),
            (Entry::PredictProba, ..) => numbers(vec![Dim::Named("N_CLASSES", model.n_outputs())]),
            (Entry::Predict, false, 1) => numbers(Vec::new()),
            (Entry::Predict, false, targets) => numbers(vec![Dim::Named("N_TARGETS", targets)]),
            (Entry::Predict, true, 1) => Shape::scalar(Type::Class),
            (Entry::Predict, true, targets) => {
                Shape::scalar(Type::Index).repeated(Dim::Named("N_TARGETS", targets))
            }
        }
    }

    fn linkage(&self, is_branchless: bool) -> Linkage {
        if self.options.runtime_avx2 && is_branchless {
            Linkage::Dispatched
        } else {
            Linkage::Public
        }
    }

    /// An entry's function, and its row.
    fn begin(&self, entry: Entry, is_branchless: bool) -> (Function, Array) {
        let inputs = match self.inputs.ty.is_float() {
            true => "A category is its code, and NaN is missing.",
            false => "A category is its code, and a number is multiplied by its scale.",
        };
        let doc = match (entry, self.model.is_classifier(), self.model.targets.len()) {
            (Entry::PredictRaw, ..) => "The raw scores of a row, before the link function.",
            (Entry::PredictProba, _, 1) => "The probability of each class.",
            (Entry::PredictProba, ..) => "The probability of each class, for each target in turn.",
            (Entry::Predict, false, _) => &format!("The prediction for a row. {inputs}"),
            (Entry::Predict, true, 1) => &format!("The class of a row. {inputs}"),
            (Entry::Predict, true, _) => "The index of each target's class.",
        };
        let mut function = Function::new(entry.name(), self.linkage(is_branchless), doc);
        let x = function.reads("x", self.inputs.shape());
        function.result = Some(self.result(entry));
        (function, x)
    }

    fn begin_batch(&self, entry: Entry, kernels: &Kernels) -> Batch {
        let doc = format!("`{}` for each row, which is faster for many.", entry.name());
        let function = Function::new(
            format!("{}_batch", entry.name()),
            self.linkage(kernels.blocks.is_some() || kernels.row_is_branchless),
            doc,
        );
        Batch::new(function, self.inputs, &self.result(entry))
    }

    fn kernels<'f>(&mut self, forest: &'f Forest) -> Kernels<'f> {
        self.most_tests.get_or_insert(forest.most_tests());
        if self.options.layout == Layout::Compact && !forest.columns.is_empty() {
            let row = Rc::new(Compact::new(&mut self.program, forest, self.inputs));
            return Kernels { row, blocks: None, row_is_branchless: false };
        }
        // A block of rows takes more stack than a microcontroller has.
        let wants_batch = self.options.only.is_none() && !self.options.is_for_firmware();
        let batch = wants_batch
            .then(|| self.model.n_scores() * Type::from(self.model.score_precision).bytes());
        Kernels::choose(&mut self.program, forest, self.inputs, self.options.layout, batch)
    }

    /// `predict` for one tree, whose leaves hold the answer itself.
    fn answers(&mut self) {
        let forest = Forest::of_answers(self.model, self.domain, self.result(Entry::Predict).ty);
        let kernels = self.kernels(&forest);
        let (mut function, x) = self.begin(Entry::Predict, kernels.row_is_branchless);
        let give = |block: &mut Block, _: &Expr, answer| block.push(Statement::Return(answer));
        kernels.row.row(&mut self.program, &mut function.body, &x, &give);
        self.program.functions.push(function);
        if self.options.only.is_some() {
            return;
        }

        let mut batch = self.begin_batch(Entry::Predict, &kernels);
        if let Some(kernel) = &kernels.blocks {
            batch.answer_blocks(&mut self.program, &**kernel);
        }
        self.program.functions.push(batch.finish(|block, x, out| {
            block.set(&out.clone().element(), Call::new("predict", [x.lend()]).returning(out.ty()));
        }));
    }

    fn raw_from_answer(&mut self) {
        let (mut function, x) = self.begin(Entry::PredictRaw, false);
        let out = Array::result(self.result(Entry::PredictRaw));
        function.body.set(&out.at(0), Call::new("predict", [x.lend()]).returning(self.output));
        self.program.functions.push(function);
    }

    /// Entries that add up the trees, then finish the sums each in its own way.
    fn sums(&mut self, entries: &[Entry], model: &Model, arithmetic: Arithmetic) {
        let forest = Forest::of_terms(model, self.domain, arithmetic);
        let kernels = self.kernels(&forest);
        let sums = Sums::new(&mut self.program, model, &forest, arithmetic);
        let sum_row = self.define_sum(&*kernels.row, &sums, kernels.row_is_branchless);
        let sum = |block: &mut Block, x: &Array| {
            let scores = block.buffer("scores", sums.shape.clone());
            block.call(Call::new(&sum_row, [x.lend(), scores.lend_mut()]));
            scores
        };

        for &entry in entries {
            let finisher = self.define_finisher(entry, model, arithmetic, &sums.shape);
            let (mut function, x) = self.begin(entry, kernels.row_is_branchless);
            let scores = sum(&mut function.body, &x);
            match finisher.value(&scores) {
                Some(value) => function.returns(value),
                None => {
                    finisher.write(&mut function.body, &scores, &Array::result(self.result(entry)))
                }
            }
            self.program.functions.push(function);

            if self.options.only.is_none() && entry != Entry::PredictRaw {
                let mut batch = self.begin_batch(entry, &kernels);
                if let Some(kernel) = &kernels.blocks {
                    batch.sum_blocks(&mut self.program, &**kernel, &sums, |block, scores, out| {
                        finisher.write(block, scores, out)
                    });
                }
                self.program.functions.push(batch.finish(|block, x, out| {
                    let scores = sum(block, x);
                    finisher.write(block, &scores, out);
                }));
            }
        }
    }

    fn define_sum(&mut self, kernel: &dyn Kernel, sums: &Sums, is_branchless: bool) -> String {
        // Only inlined code is compiled again for AVX2.
        let dispatched = self.linkage(is_branchless) == Linkage::Dispatched;
        let linkage = if dispatched { Linkage::Inline } else { Linkage::Private };
        let name = self.program.fresh_name("sum_trees");
        let mut function =
            Function::new(&name, linkage, "Adds the trees to the base scores, in order.");
        let x = function.reads("x", self.inputs.shape());
        let scores = function.writes("scores", sums.shape.clone());
        // A local array can stay in registers, but doubles the stack.
        let local = (!self.options.is_for_firmware())
            .then(|| function.body.buffer("sums", sums.shape.clone()));
        let totals = local.as_ref().unwrap_or(&scores);
        sums.start(&mut function.body, totals);
        let add = |block: &mut Block, tree: &Expr, payload| sums.add(block, totals, tree, payload);
        kernel.row(&mut self.program, &mut function.body, &x, &add);
        local.iter().for_each(|local| function.body.copy(local, &scores));
        self.program.functions.push(function);
        name
    }

    fn define_finisher(
        &mut self,
        entry: Entry,
        model: &Model,
        arithmetic: Arithmetic,
        sums: &Shape,
    ) -> Finisher {
        let result = self.result(entry);
        let name = self.program.fresh_name(&format!("finish_{}", entry.name()));
        let mut function = Function::new(&name, Linkage::Inline, "");
        let scores = function.writes("scores", sums.clone());
        let out = (!result.dims.is_empty()).then(|| function.writes("out", result.clone()));
        let block = &mut function.body;

        match arithmetic {
            Arithmetic::Emulated(floats) => {
                finish::rank(&mut self.program, model, floats, block, &scores)
            }
            _ => finish::average_if(Combine::Mean, model, block, &scores),
        }
        let value = if entry == Entry::Predict && model.is_classifier() {
            let mut last = None;
            for (index, (target, range)) in model.target_scores().enumerate() {
                let class = finish::class(block, &scores, target, range, arithmetic);
                out.iter().for_each(|out| block.set(&out.at(index), &class));
                last = Some(class);
            }
            last
        } else {
            if entry != Entry::PredictRaw {
                finish::link(&mut self.program, model, block, &scores, self.output);
            }
            match &out {
                Some(out) if entry == Entry::PredictRaw => block.copy(&scores, out),
                Some(out) => finish::outputs(model, block, &scores, out),
                None => {}
            }
            Some(scores.at(0))
        };
        if let (None, Some(value)) = (out, value) {
            function.returns(value.cast(result.ty));
        }
        self.program.functions.push(function);
        Finisher { name, result }
    }
}

/// A function that turns sums into an entry's result, overwriting them.
struct Finisher {
    name: String,
    result: Shape,
}

impl Finisher {
    /// The result, if it is a scalar.
    fn value(&self, scores: &Array) -> Option<Expr> {
        self.result
            .dims
            .is_empty()
            .then(|| Call::new(&self.name, [scores.lend_mut()]).returning(self.result.ty))
    }

    fn write(&self, block: &mut Block, scores: &Array, out: &Array) {
        match self.value(scores) {
            Some(value) => block.set(&out.clone().element(), value),
            None => block.call(Call::new(&self.name, [scores.lend_mut(), out.lend_mut()])),
        }
    }
}
