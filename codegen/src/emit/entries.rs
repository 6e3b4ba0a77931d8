//! The functions that predict, for one row and for a batch.

use treeforge_model::Model;

use super::batch::Batch;
use super::finish::Finisher;
use super::kernels::derived::CrossCode;
use super::kernels::{Kernels, SlicesCode};
use super::sums::Sums;
use crate::choose::{Choice, Kernel};
use crate::ir::{Array, Block, Call, Dim, Expr, Function, Linkage, Program, Shape, Statement};
use crate::lower::derived::slices_copy_rows;
use crate::lower::inputs::Inputs;
use crate::lower::{Job, Lowered, Summation};
use crate::options::{Entry, Form};
use crate::target::Stack;
use crate::types::Type;

/// Writes the functions of one job.
pub(super) struct Entries<'a> {
    program: &'a mut Program,
    model: &'a Model,
    inputs: Inputs,
    /// What slices read.
    sliced: Inputs,
    output: Type,
    job: &'a Job,
    choice: &'a Choice,
    kernels: Kernels<'a>,
    crosses: Option<&'a CrossCode<'a>>,
    /// The functions so far that gain from the target's extensions.
    vectorisable: Vec<String>,
}

/// What an entry returns.
pub(super) fn result(model: &Model, output: Type, entry: Entry) -> Shape {
    let numbers = |dims| Shape { ty: output, alias: Some("Output"), dims };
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

impl<'a> Entries<'a> {
    /// Gives the names of the functions that gain from the target's extensions.
    pub(super) fn emit(
        program: &'a mut Program,
        lowered: &'a Lowered,
        job: &'a Job,
        choice: &'a Choice,
        crosses: Option<&'a CrossCode<'a>>,
    ) -> Vec<String> {
        let (model, inputs, output) =
            (&*lowered.rewritten.model, lowered.domain.inputs, lowered.output);
        let kernels = Kernels::new(program, &job.forest, lowered.domain.columns(), choice);
        let vectorisable = Vec::new();
        let sliced =
            if slices_copy_rows(&lowered.derivations) { lowered.domain.columns() } else { inputs };
        let mut entries = Self {
            program,
            model,
            inputs,
            sliced,
            output,
            job,
            choice,
            kernels,
            crosses,
            vectorisable,
        };
        match &job.summation {
            None => entries.answers(),
            Some(summation) => entries.sums(summation),
        }
        entries.vectorisable
    }

    fn result(&self, entry: Entry) -> Shape {
        result(self.model, self.output, entry)
    }

    fn public(&mut self, name: String, doc: &str, form: Form) -> Function {
        self.vectorisable.extend(is_vectorisable(form).then(|| name.clone()));
        Function::new(name, Linkage::Public, doc)
    }

    /// An entry's function, and its row.
    fn begin(&mut self, entry: Entry) -> (Function, Array) {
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
        let mut function = self.public(entry.name().to_owned(), doc, self.choice.row_form());
        let x = function.reads("x", self.inputs.shape());
        function.result = Some(self.result(entry));
        (function, x)
    }

    fn begin_batch(&mut self, entry: Entry) -> Batch {
        let doc = format!("`{entry}` for each row, which is faster for many.");
        let function = self.public(entry.batch_name(), &doc, self.choice.batch_form());
        Batch::new(function, self.inputs, &self.result(entry), self.choice.tiles_need_vectors)
    }

    /// The functions that do tiles, if those are slices.
    fn slices<'s>(&mut self, sums: Option<&'s Sums>) -> Option<SlicesCode<'s>> {
        let Kernel::Slices(plan) = &self.choice.kernels[self.choice.for_tiles?] else {
            return None;
        };
        let (forest, row_cycles) = (&self.job.forest, self.choice.row_cycles);
        let code = SlicesCode::new(
            self.program,
            forest,
            [self.inputs, self.sliced],
            plan,
            sums,
            self.crosses,
            row_cycles,
        );
        self.vectorisable.extend([code.tile.clone(), code.least_rows.clone()]);
        Some(code)
    }

    /// Ends a batch function by calling an entry on each remaining row.
    fn finish_by_calling(&mut self, entry: Entry, batch: Batch) {
        let result = self.result(entry);
        self.program.functions.push(batch.finish(|block, x, out| {
            let call = Call::new(entry.name(), [x.lend()]);
            if result.dims.is_empty() {
                block.set(&out.clone().element(), call.returning(out.ty()));
            } else {
                let found = block.receive("found", result, &call);
                block.copy(&found, out);
            }
        }));
    }

    /// The functions of one tree, whose leaves hold the answer itself.
    fn answers(&mut self) {
        let (mut function, x) = self.begin(Entry::Predict);
        let give = |block: &mut Block, _: &Expr, answer| block.push(Statement::Return(answer));
        self.kernels.row.row(self.program, &mut function.body, &x, &give);
        self.program.functions.push(function);

        if self.job.batches.contains(&Entry::Predict) {
            let mut batch = self.begin_batch(Entry::Predict);
            if let Some(kernel) = &self.kernels.tiles {
                batch.answer_tiles(self.program, &**kernel);
            } else if let Some(slices) = self.slices(None) {
                self.vectorisable.push(batch.slice_tiles(
                    self.program,
                    &slices,
                    |block, answer, out| {
                        block.set(&out.clone().element(), answer.clone().element().cast(out.ty()));
                    },
                ));
            }
            self.finish_by_calling(Entry::Predict, batch);
        }
        if self.job.entries.contains(&Entry::PredictRaw) {
            let (mut function, x) = self.begin(Entry::PredictRaw);
            // It has no loop of its own.
            self.vectorisable.retain(|name| *name != function.name);
            let out = Array::result(self.result(Entry::PredictRaw));
            let answer = Call::new(Entry::Predict.name(), [x.lend()]).returning(self.output);
            function.body.set(&out.at(0), answer);
            self.program.functions.push(function);
        }
    }

    /// Functions that add up the trees, then finish the sums each in its own way.
    fn sums(&mut self, summation: &Summation) {
        let (job, arithmetic) = (self.job, summation.arithmetic);
        let model = summation.substitute.as_ref().map_or(self.model, |whole| &whole.model);
        let sums = Sums::new(self.program, model, &job.forest, arithmetic, &self.choice.terms);
        let (sum_row, slices) = (self.define_sum(&sums), self.slices(Some(&sums)));
        let sum = |block: &mut Block, x: &Array| {
            let scores = block.buffer("scores", sums.shape.clone());
            block.call(Call::new(&sum_row, [x.lend(), scores.lend_mut()]));
            scores
        };

        let only_in_batches = job.batches.iter().filter(|entry| !job.entries.contains(entry));
        for &entry in only_in_batches.chain(&job.entries) {
            let (result, has_row) = (self.result(entry), job.entries.contains(&entry));
            if !has_row && self.choice.for_tiles.is_none() {
                let batch = self.begin_batch(entry);
                self.finish_by_calling(entry, batch);
                continue;
            }
            let finisher = Finisher::new(
                self.program,
                self.model,
                summation,
                &sums.shape,
                entry,
                result.clone(),
                self.output,
            );
            if has_row {
                let (mut function, x) = self.begin(entry);
                let scores = sum(&mut function.body, &x);
                match finisher.value(&scores) {
                    Some(value) => function.returns(value),
                    None => finisher.write(&mut function.body, &scores, &Array::result(result)),
                }
                self.program.functions.push(function);
            }
            if !job.batches.contains(&entry) {
                continue;
            }

            let mut batch = self.begin_batch(entry);
            let finish =
                |block: &mut Block, scores: &Array, out: &Array| finisher.write(block, scores, out);
            if let Some(kernel) = &self.kernels.tiles {
                batch.sum_tiles(self.program, &**kernel, &sums, finish);
            } else if let Some(slices) = &slices {
                self.vectorisable.push(batch.slice_tiles(self.program, slices, finish));
            }
            if has_row {
                self.program.functions.push(batch.finish(|block, x, out| {
                    let scores = sum(block, x);
                    finisher.write(block, &scores, out);
                }));
            } else {
                self.finish_by_calling(entry, batch);
            }
        }
    }

    fn define_sum(&mut self, sums: &Sums) -> String {
        let target = self.program.target;
        // Only inlined code is compiled again for an extension.
        let is_copied = is_vectorisable(self.choice.row_form()) && !target.extensions.is_empty();
        let linkage = if is_copied { Linkage::Inline } else { Linkage::Private };
        let name = self.program.fresh_name("sum_trees");
        let mut function =
            Function::new(&name, linkage, "Adds the trees to the base scores, in order.");
        let x = function.reads("x", self.inputs.shape());
        let scores = function.writes("scores", sums.shape.clone());
        // A local array can stay in registers, but doubles the stack.
        let local = (target.stack == Stack::Large)
            .then(|| function.body.buffer("sums", sums.shape.clone()));
        let totals = local.as_ref().unwrap_or(&scores);
        sums.start(&mut function.body, totals);
        let add = |block: &mut Block, tree: &Expr, payload| sums.add(block, totals, tree, payload);
        self.kernels.row.row(self.program, &mut function.body, &x, &add);
        local.iter().for_each(|local| function.body.copy(local, &scores));
        self.program.functions.push(function);
        name
    }
}

fn is_vectorisable(form: Form) -> bool {
    !matches!(form, Form::IfElse | Form::Compact)
}
