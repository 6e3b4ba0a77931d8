//! A folder of Parquet files as one table, as Spark, Dask and pyarrow write it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use treeforge_model::prose::excerpt;
use treeforge_model::{ensure, error};

use super::open_bytes;
use crate::file::typed::{Cells, Typed, TypedBlocks, Usage};
use crate::{Error, MISSING_CODE};

/// The value in the name of a partition whose rows have none.
const NULL_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";
/// Far more than any partitioning has, so that a loop of links ends.
const DEEPEST: usize = 32;

/// The rows of every part, in the order of their names. Each is opened only when it is reached.
pub(crate) fn open_folder(folder: &Path) -> Result<Typed<'static>, Error> {
    let mut parts = Vec::new();
    list_parts(folder, Path::new(""), &mut parts)?;
    let first = parts.first().ok_or_else(|| error!(Data, "this folder holds no Parquet files"))?;
    let columns = open_part(folder, first).map_err(|e| e.at(first.display()))?.columns;

    let (folder, wanted) = (folder.to_owned(), columns.clone());
    let blocks = parts.into_iter().flat_map(move |part| {
        let blocks = open_part(&folder, &part).and_then(|typed| arrange(typed, &wanted));
        let blocks = blocks.unwrap_or_else(|error| Box::new(std::iter::once(Err(error))));
        blocks.map(move |block| block.map_err(|e| e.at(part.display())))
    });
    Ok(Typed { columns, blocks: Box::new(blocks) })
}

/// Adds the files below `within`, but for those that writers keep for themselves, such as `_SUCCESS`.
fn list_parts(folder: &Path, within: &Path, parts: &mut Vec<PathBuf>) -> Result<(), Error> {
    ensure!(within.iter().count() < DEEPEST, Limit, "folders are nested {DEEPEST} deep");
    let entries = fs::read_dir(folder.join(within))?.map(|entry| Ok(entry?.file_name()));
    let mut names = entries.collect::<Result<Vec<_>, Error>>()?;
    names.retain(|name| {
        let name = name.to_string_lossy();
        !name.starts_with('.') && (!name.starts_with('_') || name.contains('='))
    });
    names.sort_by_cached_key(|name| (by_number(&name.to_string_lossy()), name.clone()));
    for path in names.into_iter().map(|name| within.join(name)) {
        if folder.join(&path).is_dir() {
            list_parts(folder, &path, parts)?;
        } else {
            parts.push(path);
        }
    }
    Ok(())
}

/// A key by which `part.2` comes before `part.10`: each run of digits is padded to one width.
fn by_number(name: &str) -> Vec<u8> {
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
    let padding =
        |run: &[u8]| if run[0].is_ascii_digit() { 20_usize.saturating_sub(run.len()) } else { 0 };
    runs.flat_map(|run| std::iter::repeat_n(b'0', padding(run)).chain(run.iter().copied()))
        .collect()
}

/// A part's own columns, then one for each folder such as `year=2024` that it lies in.
fn open_part(folder: &Path, part: &Path) -> Result<Typed<'static>, Error> {
    let Typed { mut columns, blocks } = open_bytes(File::open(folder.join(part))?)?;
    let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let mut values = Vec::new();
    for name in part.parent().into_iter().flatten().map(|name| name.to_string_lossy()) {
        if let Some((key, value)) = name.split_once('=')
            && columns.iter().all(|(name, _)| *name != decode(key))
        {
            columns.push((decode(key), Usage::Any));
            values.push(decode(value));
        }
    }
    let extend = move |mut block: Vec<Cells>| {
        let rows = block.first().map_or(0, Cells::len);
        block.extend(values.iter().map(|value| {
            let code = if value == NULL_PARTITION { MISSING_CODE } else { 0 };
            Cells::Coded { codes: vec![code; rows], texts: vec![value.clone()] }
        }));
        block
    };
    Ok(Typed { columns, blocks: Box::new(blocks.map(move |block| block.map(&extend))) })
}

/// A part's blocks, with their columns in the first part's order.
fn arrange(
    part: Typed<'static>,
    wanted: &[(String, Usage)],
) -> Result<TypedBlocks<'static>, Error> {
    if part.columns == wanted {
        return Ok(part.blocks);
    }
    let unlike =
        |name: &str| error!(Data, "this part and the first differ in the column {}", excerpt(name));
    if let Some((name, _)) = part.columns.iter().find(|column| !wanted.contains(column)) {
        return Err(unlike(name));
    }
    let position = |column: &(String, Usage)| {
        part.columns.iter().position(|own| own == column).ok_or_else(|| unlike(&column.0))
    };
    let order = wanted.iter().map(position).collect::<Result<Vec<_>, _>>()?;
    let reorder = move |block: Vec<Cells>| order.iter().map(|&at| block[at].clone()).collect();
    Ok(Box::new(part.blocks.map(move |block| block.map(&reorder))))
}
