//! `category_code`, which follows the steps of [`Vocabulary::find`].
//!
//! The model crate has already listed every name, mark and spelling. What is left for run time is
//! to trim and fold the text, and to search those lists:
//!
//! ```text
//! category_lists   [marks, names of feature 0, its spellings, names of feature 1, ..., end]
//!                     │ the first entry of each list, whose entries ascend by length, then bytes
//! category_starts     └─► where each entry's text starts in category_bytes
//! category_meanings       its code, or `missing`
//! ```

use treeforge_model::text::{BLANKS, FULL_WIDTH, LONGEST_KEY, Match, Vocabulary};
use treeforge_model::{Feature, Model, Naming};

use super::text_hash::{self, SEARCH_HASHES};
use crate::ir::{
    Argument, Array, Block, Call, Dim, Expr, Function, Linkage, Lookup, Program, Shape, Statement,
};
use crate::lower::domain::Domain;
use crate::types::Type;

/// What `find_category` gives for a text that is no category. Codes are far below these.
pub(crate) const MISSING: usize = u32::MAX as usize - 1;
const UNSEEN: usize = u32::MAX as usize;

/// Left out when no feature takes text.
pub(super) fn emit(program: &mut Program, model: &Model, domain: &Domain) {
    if model.features.iter().all(|feature| !feature.takes_text()) {
        return;
    }
    let has_hashes = model.features.iter().any(|feature| !feature.unnamed().is_empty());
    let trims_for_hashes = has_hashes.then(|| {
        text_hash::emit(program, model, &bytes(), code(UNSEEN));
        let trims =
            |feature: &Feature| feature.naming != Naming::Partial && !feature.unnamed().is_empty();
        let trims = Vec::from_iter(model.features.iter().map(|feature| trims(feature).into()));
        trims.contains(&1).then(|| program.lookup("trims_for_hashes", trims))
    });
    let functions = [
        search(program, model),
        blank_width(),
        narrow_form(),
        respelled(),
        find(has_hashes, trims_for_hashes.flatten()),
        category_code(program, model, domain),
    ];
    program.functions.extend(functions);
}

fn bytes() -> Shape {
    Shape::scalar(Type::U8).repeated(Dim::Unsized)
}

fn code(value: usize) -> Expr {
    Expr::literal(Type::U32, value as u64)
}

fn byte(c: u8) -> usize {
    c.into()
}

/// A call of a function that takes a text and then indexes.
fn call<const N: usize>(function: &str, text: &Array, indexes: [&Expr; N], ty: Type) -> Expr {
    let indexes = indexes.map(|index| Argument::Value(index.clone()));
    Call::new(function, [text.lend()].into_iter().chain(indexes)).returning(ty)
}

/// Each list's texts, with their meanings.
fn lists(model: &Model) -> Vec<Vec<(String, u32)>> {
    let marks = Vocabulary::with_missing_marks(&[], &model.missing_marks);
    let mut lists =
        vec![Vec::from_iter(marks.texts().map(|(mark, _)| (mark.to_owned(), MISSING as u32)))];
    for (at, feature) in model.features.iter().enumerate() {
        if feature.categories.is_empty() {
            lists.extend([Vec::new(), Vec::new()]);
            continue;
        }
        let vocabulary = model.vocabulary(at);
        let name = |(text, meaning): (&str, Match)| Some((text.to_owned(), meaning.code()?));
        lists.push(vocabulary.texts().filter_map(name).collect());
        lists.push(vocabulary.keys().map(|(key, code)| (key.to_owned(), code)).collect());
    }
    for list in &mut lists {
        list.sort_unstable_by(|(a, _), (b, _)| (a.len(), a).cmp(&(b.len(), b)));
    }
    lists
}

/// Where each of some lengths starts when they are laid end to end, and where the last ends.
fn starts(lengths: impl Iterator<Item = usize>) -> Vec<u64> {
    let ends = lengths.scan(0, |end, length| {
        *end += length as u64;
        Some(*end)
    });
    [0].into_iter().chain(ends).collect()
}

fn search(program: &mut Program, model: &Model) -> Function {
    let lists = lists(model);
    let entries = || lists.iter().flatten();
    let firsts = program.index_table("category_lists", &[], starts(lists.iter().map(Vec::len)));
    let starts =
        program.index_table("category_starts", &[], starts(entries().map(|(text, _)| text.len())));
    let all_bytes = entries().flat_map(|(text, _)| text.bytes().map(u64::from));
    let known = program.table("category_bytes", Type::U8, &[], all_bytes.collect());
    // One more than the code, so that a missing value is 0 and the table stays narrow.
    let meaning =
        |(_, code): &(_, u32)| if *code == MISSING as u32 { 0 } else { u64::from(*code) + 1 };
    let meanings = program.index_table("category_meanings", &[], entries().map(meaning).collect());

    let doc =
        "What a part of a text means in one of the sorted lists of names, marks and spellings.";
    let mut function = Function::new("search_texts", Linkage::Private, doc);
    let text = function.reads("text", bytes());
    let [start, end, list] =
        ["start", "end", "list"].map(|name| function.scalar(name, Type::Index));
    let block = &mut function.body;
    let length = block.bind("length", &end - &start);
    let low = block.variable("low", firsts.at(&list).cast(Type::Index));
    let high = block.variable("high", firsts.at(&list + 1).cast(Type::Index));
    block.repeat_while(low.lt(&high), |block| {
        let middle = block.bind("middle", &low + (&high - &low) / 2);
        let first = block.bind("first", starts.at(&middle).cast(Type::Index));
        let other = block.bind("other", starts.at(&middle + 1).cast(Type::Index) - &first);
        let is_before = block.variable("is_before", length.lt(&other));
        block.when(length.eq(&other), |block| {
            let at = block.variable("at", Expr::index(0));
            let (ours, theirs) = (text.at(&start + &at), known.at(&first + &at));
            block.repeat_while(at.lt(&length).and(ours.eq(&theirs)), |block| block.add_to(&at, 1));
            block.when(at.eq(&length), |block| {
                let meaning = block.bind("meaning", meanings.at(&middle).cast(Type::U32));
                block.push(Statement::Return(meaning.eq(0).select(code(MISSING), &meaning - 1)));
            });
            block.set(&is_before, ours.lt(&theirs));
        });
        block.either(
            is_before,
            |block| block.set(&high, &middle),
            |block| block.set(&low, &middle + 1),
        );
    });
    function.returns(code(UNSEEN));
    function
}

fn blank_width() -> Function {
    let doc = "The bytes of the blank that starts at a place in a text, or 0 if none does.";
    let mut function = Function::new("blank_width", Linkage::Private, doc);
    let text = function.reads("text", bytes());
    let [at, end] = ["at", "end"].map(|name| function.scalar(name, Type::Index));
    for blank in BLANKS.map(String::from) {
        let fits = (&end - &at).ge(blank.len());
        let is_there = blank
            .bytes()
            .enumerate()
            .fold(fits, |so_far, (k, b)| so_far.and(text.at(&at + k).eq(byte(b))));
        function
            .body
            .when(is_there, |block| block.push(Statement::Return(Expr::index(blank.len()))));
    }
    function.returns(text.at(&at).le(byte(b' ')).cast(Type::Index));
    function
}

fn narrow_form() -> Function {
    let doc =
        "The ASCII for the full-width form that starts at a place in a text, or 0 if none does.";
    let mut function = Function::new("narrow_form", Linkage::Private, doc);
    let text = function.reads("text", bytes());
    let [at, end] = ["at", "end"].map(|name| function.scalar(name, Type::Index));
    let (block, none) = (&mut function.body, Expr::literal(Type::U8, 0));
    // UTF-8 writes U+F000 to U+FFFF as 0xef, then two bytes that hold six bits each.
    let is_other = (&end - &at).lt(3).or(text.at(&at).ne(0xef));
    block.when(is_other, |block| block.push(Statement::Return(none.clone())));
    let bits = |k: usize| text.at(&at + k).cast(Type::U32) & 0x3f;
    let low = block.bind("low", (bits(1) << 6) | bits(2));
    let [first, last] = [FULL_WIDTH.start(), FULL_WIDTH.end()].map(|c| *c as usize - 0xf000);
    let ascii = (&low - (first - byte(b'!'))).cast(Type::U8);
    function.returns(low.ge(first).and(low.le(last)).select(ascii, none));
    function
}

fn respelled() -> Function {
    let doc = "Searches a list for a trimmed text, in lower case and without what only pads it.";
    let mut function = Function::new("search_spellings", Linkage::Private, doc);
    let text = function.reads("text", bytes());
    let [start, end, list] =
        ["start", "end", "list"].map(|name| function.scalar(name, Type::Index));
    let block = &mut function.body;
    block.when(end.eq(&start).or((&end - &start).gt(LONGEST_KEY)), |block| {
        block.push(Statement::Return(code(UNSEEN)))
    });
    let key = block.buffer("key", Shape::array(Type::U8, &[LONGEST_KEY]));
    let [first, length, points, others] =
        ["first", "length", "points", "others"].map(|name| block.variable(name, Expr::index(0)));
    let push = |block: &mut Block, byte: Expr| {
        block.set(&key.at(&length), byte);
        block.add_to(&length, 1);
    };
    let last_is = |c| length.gt(0).and(key.at(&length - 1).eq(byte(c)));
    let is_within = |b: &Expr, low, high| b.ge(byte(low)).and(b.le(byte(high)));

    let at = block.variable("at", start);
    block.repeat_while(at.lt(&end), |block| {
        let blank = block.bind("blank", call("blank_width", &text, [&at, &end], Type::Index));
        let narrow = block.bind("narrow", call("narrow_form", &text, [&at, &end], Type::U8));
        let plain = block.bind("plain", narrow.eq(0).select(text.at(&at), &narrow));
        let width = block.bind("width", narrow.eq(0).select(Expr::index(1), 3));
        let b = block.bind("byte", blank.eq(0).select(plain, byte(b' ')));
        block.add_to(&at, blank.eq(0).select(width, &blank));
        let is_sign = block.bind("is_sign", b.eq(byte(b'-')).and(length.eq(0)));
        let is_digit = block.bind("is_digit", is_within(&b, b'0', b'9'));
        let is_repeated = block.bind("is_repeated", blank.ne(0).and(last_is(b' ')));
        block.either(
            b.eq(byte(b'.')),
            |block| block.add_to(&points, 1),
            |block| block.when((!is_digit).and(!is_sign), |block| block.add_to(&others, 1)),
        );
        block
            .when(!is_repeated, |block| push(block, is_within(&b, b'A', b'Z').select(&b + 32, &b)));
    });

    let is_number = block.bind("is_number", others.eq(0).and(points.lt(2)));
    let pop = |block: &mut Block| block.set(&length, &length - 1);
    block.when(is_number.and(points.eq(1)), |block| block.repeat_while(last_is(b'0'), pop));
    block.repeat_while(last_is(b'.'), pop);
    let is_padded = (&length - &first).gt(1).and(key.at(&first).eq(byte(b'0')));
    block.repeat_while(is_number.and(is_padded), |block| block.add_to(&first, 1));
    function.returns(call("search_texts", &key, [&first, &length, &list], Type::U32));
    function
}

fn find(has_hashes: bool, trims_for_hashes: Option<Lookup>) -> Function {
    let doc = "A category's code, or above every code, a number for a missing or an unseen one.";
    let mut function = Function::new("find_category", Linkage::Private, doc);
    let text = function.reads("text", bytes());
    let [length, feature] = ["length", "feature"].map(|name| function.scalar(name, Type::Index));
    let block = &mut function.body;
    let (marks, names) = (Expr::index(0), block.bind("names", &feature * 2 + 1));
    let hashed =
        |start: &Expr, end: &Expr| call(SEARCH_HASHES, &text, [start, end, &feature], Type::U32);
    if has_hashes {
        let hashed = block.bind("hashed", hashed(&Expr::index(0), &length));
        block.when(hashed.ne(UNSEEN), |block| block.push(Statement::Return(hashed.clone())));
    }
    let found = block.variable(
        "found",
        call("search_texts", &text, [&Expr::index(0), &length, &names], Type::U32),
    );
    block.when(found.ne(UNSEEN), |block| block.push(Statement::Return(found.clone())));

    let [start, end, at] = ["start", "end", "at"].map(|name| block.variable(name, Expr::index(0)));
    block.repeat_while(at.lt(&length), |block| {
        let blank = block.bind("blank", call("blank_width", &text, [&at, &length], Type::Index));
        block.add_to(&at, &blank);
        block.when(blank.eq(0), |block| {
            block.when(end.eq(0), |block| block.set(&start, &at));
            block.add_to(&at, 1);
            block.set(&end, &at);
        });
    });
    let search = |function, list: &Expr| call(function, &text, [&start, &end, list], Type::U32);
    block.set(&found, search("search_texts", &names));
    if let Some(trims) = trims_for_hashes {
        let is_due = match &trims {
            Lookup::Same(_) => found.eq(UNSEEN),
            trims => found.eq(UNSEEN).and(trims.at(&feature).eq(1)),
        };
        block.when(is_due, |block| block.set(&found, hashed(&start, &end)));
    }
    block.when(found.eq(UNSEEN), |block| block.set(&found, search("search_texts", &marks)));
    function.returns(found.ne(UNSEEN).select(&found, search("search_spellings", &(&names + 1))));
    function
}

fn category_code(program: &mut Program, model: &Model, domain: &Domain) -> Function {
    let inputs = domain.inputs;
    // A NaN has no literal, so the inputs that are not codes go by their bits.
    let bits = Type::unsigned(inputs.ty.bits());
    let input =
        |bits: Expr| if inputs.ty.is_float() { bits.reinterpret() } else { bits.cast(inputs.ty) };
    let unseen = program.typed_lookup("unseen_inputs", bits, domain.unseen_bits(model));
    let missing = Expr::literal(bits, inputs.missing_bits());

    let doc = "The input for a category's text, which may be in another letter case or have blanks \
               around it. An unseen one is predicted as in `treeforge predict`, and is outside the \
               training range.";
    let mut function = Function::new("category_code", Linkage::Public, doc);
    let feature = function.scalar("feature", Type::Index);
    let (text, length) = function.text("name", bytes());
    let block = &mut function.body;
    let give = |value: Expr| move |block: &mut Block| block.push(Statement::Return(value));
    block.when(feature.ge(inputs.features), give(input(missing.clone())));
    let found = block.bind("found", call("find_category", &text, [&length, &feature], Type::U32));
    block.when(found.eq(MISSING), give(input(missing)));
    block.when(found.eq(UNSEEN), give(input(unseen.at(&feature))));
    function.result = Some(Shape { dims: Vec::new(), ..inputs.shape() });
    function.returns(found.cast(inputs.ty));
    function
}
