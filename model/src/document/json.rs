//! The structure of a JSON text.

use std::borrow::Cow;

use super::{MAX_NESTING, Value};
use crate::{Error, error};

pub(crate) fn parse(text: &str) -> Result<Value<'_>, Error> {
    parse_dialect(text, Dialect::Standard)
}

/// Who wrote a text.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Dialect {
    Standard,
    /// XGBoost leaves a backslash unescaped before `u`, as in `dom\user`, and itself writes `\u`
    /// only for a control character.
    XgBoost,
}

pub(crate) fn parse_dialect(text: &str, dialect: Dialect) -> Result<Value<'_>, Error> {
    let mut parser = Parser { text, bytes: text.as_bytes(), at: 0, dialect };
    let value = parser.value(0)?;
    match parser.peek() {
        None => Ok(value),
        Some(_) => Err(parser.expected("the end of the file")),
    }
}

struct Parser<'a> {
    text: &'a str,
    bytes: &'a [u8],
    at: usize,
    dialect: Dialect,
}

impl<'a> Parser<'a> {
    fn value(&mut self, nesting: usize) -> Result<Value<'a>, Error> {
        if nesting > MAX_NESTING {
            return Err(self.expected(&format!("at most {MAX_NESTING} levels of nesting")));
        }
        match self.peek() {
            Some(b'"') => self.string().map(Value::Text),
            Some(b'{') => self.items(b'}', |parser| parser.field(nesting + 1)).map(Value::Object),
            Some(b'[') => match self.words() {
                Some(words) => Ok(Value::Words(words)),
                None => self.items(b']', |parser| parser.value(nesting + 1)).map(Value::List),
            },
            _ => self.word().map(Value::Word),
        }
    }

    fn field(&mut self, nesting: usize) -> Result<(Cow<'a, str>, Value<'a>), Error> {
        let key = self.string()?;
        if !self.take(b':') {
            return Err(self.expected("`:`"));
        }
        Ok((key, self.value(nesting)?))
    }

    /// The items between the opening bracket, which is next, and `close`.
    fn items<T>(
        &mut self,
        close: u8,
        mut item: impl FnMut(&mut Self) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        self.at += 1;
        let mut items = Vec::new();
        while !self.take(close) {
            if !items.is_empty() && !self.take(b',') {
                return Err(self.expected(&format!("`,` or `{}`", char::from(close))));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Steps over a list that holds only words. These searches are precompiled in the standard
    /// library, so they are fast in an unoptimised build too.
    fn words(&mut self) -> Option<&'a str> {
        let rest = &self.text[self.at + 1..];
        let words = &rest[..rest.find(']')?];
        let nests = words.contains('"') || words.contains('[') || words.contains('{');
        if nests || words.trim_ascii_start().is_empty() {
            return None;
        }
        self.at += words.len() + 2;
        Some(words)
    }

    fn word(&mut self) -> Result<&'a str, Error> {
        let (start, end) = (self.at, self.bytes.len());
        while self.at < end
            && matches!(self.bytes[self.at], b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' | b'+' | b'-' | b'.')
        {
            self.at += 1;
        }
        if self.at == start {
            Err(self.expected("a value"))
        } else {
            Ok(&self.text[start..self.at])
        }
    }

    fn string(&mut self) -> Result<Cow<'a, str>, Error> {
        if !self.take(b'"') {
            return Err(self.expected("a string"));
        }
        let (start, end) = (self.at, self.bytes.len());
        let mut has_escapes = false;
        while self.at < end && self.bytes[self.at] != b'"' {
            let escapes = self.bytes[self.at] == b'\\';
            has_escapes |= escapes;
            self.at += 1 + escapes as usize;
        }
        if self.at >= end {
            return Err(self.expected("`\"`"));
        }
        self.at += 1;
        if !has_escapes {
            return Ok(Cow::Borrowed(&self.text[start..self.at - 1]));
        }
        let unescaped = unescape(&self.text[start..self.at - 1], self.dialect);
        unescaped.map(Cow::Owned).ok_or_else(|| self.expected("a string with valid escapes"))
    }

    /// The next byte after any white space.
    fn peek(&mut self) -> Option<u8> {
        while self.at < self.bytes.len() {
            match self.bytes[self.at] {
                b' ' | b'\n' | b'\r' | b'\t' => self.at += 1,
                byte => return Some(byte),
            }
        }
        None
    }

    fn take(&mut self, byte: u8) -> bool {
        let found = matches!(self.peek(), Some(next) if next == byte);
        self.at += found as usize;
        found
    }

    fn expected(&self, what: &str) -> Error {
        let before = &self.bytes[..self.at.min(self.bytes.len())];
        let line = before.split(|&byte| byte == b'\n').count();
        let column = before.iter().rev().take_while(|&&byte| byte != b'\n').count() + 1;
        let cause = if self.at < self.bytes.len() { "" } else { "the file is cut short: " };
        error!(Model, "line {line}, column {column}: {cause}expected {what}")
    }
}

/// A string's text, or `None` if an escape is malformed.
fn unescape(mut rest: &str, dialect: Dialect) -> Option<String> {
    // Escapes count in UTF-16, where one character may take two of them.
    let mut units = Vec::new();
    while let Some((plain, escape)) = rest.split_once('\\') {
        units.extend(plain.encode_utf16());
        let is_control = matches!(
            escape.as_bytes(),
            [_, b'0', b'0', b'0' | b'1', last, ..] if last.is_ascii_hexdigit()
        );
        let (unit, length) = match *escape.as_bytes().first()? {
            b'u' if dialect == Dialect::XgBoost && !is_control => (b'\\'.into(), 0),
            b'u' => (u16::from_str_radix(escape.get(1..5)?, 16).ok()?, 5),
            b'b' => (8, 1),
            b't' => (9, 1),
            b'n' => (10, 1),
            b'f' => (12, 1),
            b'r' => (13, 1),
            itself @ (b'"' | b'\\' | b'/') => (itself.into(), 1),
            _ => return None,
        };
        units.push(unit);
        rest = &escape[length..];
    }
    units.extend(rest.encode_utf16());
    String::from_utf16(&units).ok()
}
