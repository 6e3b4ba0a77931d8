//! The sections of a LightGBM text model, and their `key=value` lines.

use crate::document::numbers::{self, Element, Separator};
use crate::{Error, ensure, error};

/// What starts the last line of a file that Python saved.
pub(super) const PANDAS: &str = "pandas_categorical:";

pub(super) struct Sections<'a> {
    pub(super) header: Block<'a>,
    pub(super) trees: Vec<Block<'a>>,
    /// The lines after the trees: importances, parameters and pandas categories.
    trailer: Vec<&'a str>,
}

impl<'a> Sections<'a> {
    /// Goes by lines and ignores `tree_sizes`, whose byte counts other line ends make wrong.
    pub(super) fn parse(text: &'a str) -> Result<Self, Error> {
        let mut sections =
            Self { header: Block::default(), trees: Vec::new(), trailer: Vec::new() };
        let mut lines = text.lines().map(str::trim_ascii_end).zip(1..);
        let mut last = 0;
        while let Some((line, number)) = lines.next() {
            last = number;
            match line.split_once('=').unwrap_or((line, "")) {
                ("", _) => {}
                ("end of trees", _) => {
                    sections.trailer = lines.map(|(line, _)| line).collect();
                    let last = number + sections.trailer.len();
                    sections.check_trailer().map_err(|e| e.at(format_args!("line {last}")))?;
                    return Ok(sections);
                }
                ("feature importances:", _) if sections.may_be_old() => {
                    sections.trailer = lines.map(|(line, _)| line).collect();
                    let last = number + sections.trailer.len();
                    let is_whole = sections.has_whole_old_trailer(text.ends_with('\n'));
                    ensure!(is_whole, Model, "line {last}: the file is cut short after the trees");
                    return Ok(sections);
                }
                ("Tree", index) => {
                    let next = sections.trees.len();
                    let cause = "the file is damaged or cut short";
                    ensure!(
                        index.parse() == Ok(next),
                        Model,
                        "line {number}: {cause}: expected `Tree={next}`"
                    );
                    sections.trees.push(Block::default());
                }
                field => sections.trees.last_mut().unwrap_or(&mut sections.header).0.push(field),
            }
        }
        Err(error!(Model, "line {last}: the file is cut short: expected `end of trees`"))
    }

    /// The last line names the categories, so a trailer that has begun must also end.
    fn check_trailer(&self) -> Result<(), Error> {
        let Some(last) = self.trailer.iter().rfind(|line| !line.is_empty()) else {
            return Ok(());
        };
        let is_whole = match self.trailing(PANDAS) {
            Some(lists) => lists.parse::<crate::Json>().is_ok(),
            None => self.trailing("end of parameters").is_some() && !PANDAS.starts_with(last),
        };
        ensure!(is_whole, Model, "the file is cut short after `end of trees`");
        Ok(())
    }

    /// Up to LightGBM 2.1, the importances follow the trees with no `end of trees`.
    fn may_be_old(&self) -> bool {
        matches!(self.header.get("version"), None | Some("v2"))
    }

    /// Nothing marks the end of such a file, but its importances count every split that gains.
    fn has_whole_old_trailer(&self, ends_line: bool) -> bool {
        if let Some(lists) = self.trailing(PANDAS) {
            return lists.parse::<crate::Json>().is_ok();
        }
        let count = |line: &&str| line.rsplit_once('=')?.1.parse::<u32>().ok().map(u64::from);
        let counted: Option<u64> =
            self.trailer.iter().filter(|line| !line.is_empty()).map(count).sum();
        let gains = self.trees.iter().flat_map(|tree| tree.numbers::<f64>("split_gain")).flatten();
        ends_line && counted >= Some(gains.filter(|&gain| gain > 0.0).count() as u64)
    }

    /// The rest of the last line after the trees that starts with `prefix`.
    pub(super) fn trailing(&self, prefix: &str) -> Option<&'a str> {
        self.trailer.iter().rev().find_map(|line| line.strip_prefix(prefix))
    }
}

#[derive(Default)]
pub(super) struct Block<'a>(Vec<(&'a str, &'a str)>);

impl<'a> Block<'a> {
    pub(super) fn get(&self, key: &str) -> Option<&'a str> {
        self.0.iter().find(|(name, _)| *name == key).map(|(_, value)| *value)
    }

    pub(super) fn field(&self, key: &str) -> Result<&'a str, Error> {
        self.get(key).ok_or_else(|| error!(Model, "{key} is missing"))
    }

    pub(super) fn number<T: Element>(&self, key: &str) -> Result<T, Error> {
        numbers::parse_one(self.field(key)?).map_err(|e| e.at(key))
    }

    /// The list `key`, which is empty when absent.
    pub(super) fn numbers<T: Element>(&self, key: &str) -> Result<Vec<T>, Error> {
        numbers::parse_list(self.get(key).unwrap_or(""), Separator::Space).map_err(|e| e.at(key))
    }

    /// The list `key`, which must have this length.
    pub(super) fn column<T: Element>(&self, key: &str, length: usize) -> Result<Vec<T>, Error> {
        numbers::sized(key, self.numbers(key)?, length)
    }

    /// Like [`Block::column`], with zeros for an absent list.
    pub(super) fn statistic<T: Element + Default + Clone>(
        &self,
        key: &str,
        length: usize,
    ) -> Result<Vec<T>, Error> {
        match self.get(key) {
            None | Some("") => Ok(vec![T::default(); length]),
            Some(_) => self.column(key, length),
        }
    }
}
