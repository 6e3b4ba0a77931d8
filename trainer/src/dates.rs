//! Dates, for every kind of model.
//!
//! Before fitting, each date becomes plain numbers, and its parts follow the features as further
//! columns. That is how a model numbers its derived columns, so afterwards the splits stay where
//! they are: the further features give way to the [`DateParts`] that compute them.

use std::borrow::Cow;
use std::collections::HashSet;

use rayon::prelude::*;
use treeforge_model::column::range;
use treeforge_model::date::{DAY, DatePart};
use treeforge_model::prose::excerpt;
use treeforge_model::{
    DateParts, Derived, Feature, Kind, Model, ModelParts, Precision, Test, ensure, error,
};

use crate::{Column, Dataset, Error, Fitted, MISSING_CODE, Method, Trainer, Values};

const WEEK: f64 = 7.0 * DAY as f64;

/// A data set and its options, with dates and times as plain columns.
pub(crate) struct Expansion<'a> {
    given: &'a Dataset,
    pub(crate) data: Dataset,
    pub(crate) options: Trainer,
    features: Vec<Feature>,
    dates: Vec<DateParts>,
    /// For each feature: its distinct values, ascending, if it is a date or a time.
    moments: Vec<Vec<f64>>,
    /// Whether the options had no precision before a date set it.
    implies_precision: bool,
}

impl<'a> Expansion<'a> {
    /// `None` if there are no dates or times.
    pub(crate) fn of(options: &Trainer, data: &'a Dataset) -> Result<Option<Self>, Error> {
        let columns = data.features();
        if !columns.iter().any(|column| column.kind().is_date_or_time()) {
            return Ok(None);
        }
        // A prediction that rose with time could not also follow the week.
        let constraints = options.constraints(data)?;
        let dates = offered(data, |at| constraints.get(at).is_none_or(Option::is_none));
        let first_date = columns.iter().find(|column| column.kind() == Kind::Date);
        if let Some(Column { name, .. }) = first_date {
            ensure!(
                options.precision != Some(Precision::F32),
                Options,
                "{name:?} holds dates, which `precision = f32` cannot hold; leave that out, or \
                 pass `ignore = {name}`"
            );
        }
        let validation = options.validation.as_ref();
        let validation = validation
            .map(|rows| Ok::<_, Error>(rows.with_features(columns_for(rows, data, &dates)?)));
        Ok(Some(Self {
            given: data,
            data: data
                .with_features(with_last_weeks_whole(columns_for(data, data, &dates)?, &dates)),
            options: Trainer {
                validation: validation.transpose().map_err(|error| error.at("`validation`"))?,
                precision: first_date.map(|_| Precision::F64).or(options.precision),
                ..options.clone()
            },
            features: columns.par_iter().map(Column::to_feature).collect(),
            dates,
            moments: columns.par_iter().map(|own| moments(own, &options.validation)).collect(),
            implies_precision: options.precision.is_none(),
        }))
    }

    /// [`Expansion::data`] with the true positions of its last weeks. Without those, a linear model
    /// takes that week's level for a slope, and follows it far into the future.
    pub(crate) fn for_baselines(&self) -> Dataset {
        expanded(self.given, &self.dates)
    }

    /// What was fitted to [`Expansion::data`], in terms of the user's own columns.
    pub(crate) fn finish(&self, Fitted { model, mut report }: Fitted) -> Result<Fitted, Error> {
        let model = self.restore(model)?;
        report.date_parts = self.data.features().len() - self.features.len();
        let method = report.estimate.as_ref().map(|estimate| estimate.method);
        if method.is_some_and(|method| method != Method::Validation) {
            report.notes.extend(self.note_on_order(&model));
        }
        Ok(Fitted { model, report })
    }

    /// A model of [`Expansion::data`], as one that takes each date as one input.
    pub(crate) fn restore(&self, model: Model) -> Result<Model, Error> {
        let mut parts = model.into_parts();
        parts.features.clone_from(&self.features);
        parts.derived = self.dates.iter().cloned().map(Derived::DateParts).collect();
        for split in parts.trees.iter_mut().flat_map(|tree| tree.splits_mut()) {
            if let (Some(moments), Test::AtMost(at)) =
                (self.moments.get(split.feature), &mut split.test)
            {
                *at = just_before_round_time(moments, *at).unwrap_or(*at);
            }
        }
        if self.implies_precision {
            parts.training.parameters.remove("precision");
        }
        drop_unused_parts(&mut parts);
        Model::new(parts)
    }

    /// Whether the rows were held out in a way that suits their order in time.
    fn note_on_order(&self, model: &Model) -> Option<String> {
        let is_date = |&at: &usize| self.features[at].kind == Kind::Date;
        let mut dates = (0..self.features.len()).filter(is_date);
        let in_order = dates.clone().find(|&at| {
            let values = (0..self.data.n_rows()).map(|row| self.data.features()[at].get(row));
            values.filter(|x| !x.is_nan()).is_sorted()
        });
        match (in_order, self.options.time_ordered) {
            (Some(at), false) if model.used_features()[at] => Some(format!(
                "the score is for rows from the same period; to score on later rows than those \
                 trained on, as {} orders them, pass `time_ordered`",
                excerpt(&self.features[at].name)
            )),
            (None, true) => Some(format!(
                "`time_ordered` takes the rows as they stand, but {} does not ascend; if that is \
                 their time, sort them by it",
                excerpt(&self.features[dates.next()?].name)
            )),
            _ => None,
        }
    }
}

/// A data set with its dates' parts as further columns.
pub(crate) fn with_parts(data: &Dataset) -> Cow<'_, Dataset> {
    let dates = offered(data, |_| true);
    if dates.is_empty() {
        return Cow::Borrowed(data);
    }
    Cow::Owned(expanded(data, &dates))
}

fn expanded(data: &Dataset, dates: &[DateParts]) -> Dataset {
    data.with_features(columns_for(data, data, dates).expect("the dates are its own"))
}

/// The parts of a forest keep every column, so that they all number them alike.
pub(crate) fn drop_unused_parts(model: &mut ModelParts) {
    if model.training.tree_indices.is_empty() {
        model.drop_unused_date_parts();
    }
}

/// The parts that are worth a column, of each date that `may_have_parts`.
fn offered(data: &Dataset, may_have_parts: impl Fn(usize) -> bool) -> Vec<DateParts> {
    let date = |(feature, column): (usize, &Column)| match &column.values {
        Values::Dates(seconds) if may_have_parts(feature) => {
            Some(DateParts { feature, parts: useful_parts(seconds) })
        }
        _ => None,
    };
    let dates = data.features().iter().enumerate().filter_map(date);
    dates.filter(|date| !date.parts.is_empty()).collect()
}

/// The parts that vary. Until a day of the year or month has come round again, it says no more
/// than the position in time does; nor does a time on the hour say more than the hour.
fn useful_parts(seconds: &[f64]) -> Vec<DatePart> {
    let varies = |part: DatePart, cycle: u32| {
        let mut values = seconds.iter().filter_map(|&x| Some(part.of(x)? % cycle));
        values.next().is_some_and(|first| values.any(|value| value != first))
    };
    let [first, last] = range(seconds);
    let days = (last - first) / DAY as f64;
    let candidates = [
        (DatePart::Month, true),
        (DatePart::DayOfYear, days > 366.0),
        (DatePart::Day, days > 92.0),
        (DatePart::Weekday, true),
        (DatePart::Hour, true),
        (DatePart::TimeOfDay, varies(DatePart::TimeOfDay, 60)),
    ];
    let useful = candidates.into_iter().filter(|&(part, adds)| adds && varies(part, u32::MAX));
    useful.map(|(part, _)| part).collect()
}

/// Gives the rows of each date's last week one position. Every later date goes where the last
/// rows do, so a split that set the last weekend apart would make all the future a weekend.
fn with_last_weeks_whole(mut columns: Vec<Column>, dates: &[DateParts]) -> Vec<Column> {
    for date in dates.iter().filter(|date| date.parts.contains(&DatePart::Weekday)) {
        if let Values::Numbers(seconds) = &mut columns[date.feature].values
            && let [first, last] = range(seconds)
            && last - first >= 3.0 * WEEK
        {
            let start = last - WEEK + 1.0;
            seconds.iter_mut().filter(|x| **x > start).for_each(|x| *x = start);
        }
    }
    columns
}

/// The features of `rows`, with plain numbers for dates and times, and then these parts of the
/// dates of `training`.
fn columns_for(
    rows: &Dataset,
    training: &Dataset,
    dates: &[DateParts],
) -> Result<Vec<Column>, Error> {
    let plain = |column: &Column| match &column.values {
        Values::Dates(seconds) | Values::Times(seconds) => Column::numbers(&column.name, seconds),
        _ => column.clone(),
    };
    let mut columns: Vec<Column> = rows.features().par_iter().map(plain).collect();
    let own = training.features().iter().chain(training.targets());
    let mut taken: HashSet<_> = own.map(|column| column.name.clone()).collect();
    for DateParts { feature, parts } in dates {
        let name = &training.features()[*feature].name;
        let Some(Values::Dates(seconds)) = values_named(rows, name) else {
            return Err(error!(Options, "there is no column of dates named {name:?}"));
        };
        let first = columns.len();
        columns.par_extend(parts.par_iter().map(|&part| part_column(part, name, seconds)));
        for column in &mut columns[first..] {
            while !taken.insert(column.name.clone()) {
                column.name.push('\'');
            }
        }
    }
    Ok(columns)
}

fn values_named<'a>(data: &'a Dataset, name: &str) -> Option<&'a Values> {
    data.features().iter().find(|column| column.name == name).map(|column| &column.values)
}

fn part_column(part: DatePart, date: &str, seconds: &[f64]) -> Column {
    let Feature { name, categories: names, .. } = part.column(date);
    let all = seconds.iter().map(|&x| part.of(x));
    let values = match names.is_empty() {
        true => Values::Numbers(all.map(|x| x.map_or(f64::NAN, f64::from)).collect()),
        false => {
            Values::Categories { codes: all.map(|x| x.unwrap_or(MISSING_CODE)).collect(), names }
        }
    };
    Column { name, values }
}

/// See [`Expansion::moments`]. The rows of a validation set count too.
fn moments(column: &Column, validation: &Option<Dataset>) -> Vec<f64> {
    if !column.kind().is_date_or_time() {
        return Vec::new();
    }
    let mut moments = Vec::new();
    let more = validation.as_ref().and_then(|rows| values_named(rows, &column.name));
    for values in more.into_iter().chain([&column.values]) {
        if let Values::Dates(seconds) | Values::Times(seconds) = values {
            moments.extend(seconds.iter().filter(|x| !x.is_nan()));
        }
    }
    moments.par_sort_unstable_by(f64::total_cmp);
    moments.dedup();
    moments
}

/// A threshold that divides `moments` as this one does, and reads as "before" the start of a day,
/// or else of an hour, a minute or a second. A whole day then goes one way in a model of days.
fn just_before_round_time(moments: &[f64], threshold: f64) -> Option<f64> {
    let next = moments.partition_point(|&x| x <= threshold);
    let (before, after) = (moments[next.checked_sub(1)?], *moments.get(next)?);
    let starts = [DAY as f64, 3600.0, 60.0, 1.0].map(|unit| (after / unit).floor() * unit);
    starts.into_iter().find(|&start| start > before).map(f64::next_down)
}
