//! The structure of a JSON text, in eight bytes for each key and value.
//!
//! A syntax tree takes several times the size of its text, which for a long recipe is more than the whole job needs.
//! This notes only where each token starts, and scans it again when asked.

use std::borrow::Cow;

use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};

use super::node::Fault;
use crate::limits;

pub(super) struct Tree<'t> {
    text: &'t str,
    /// In the order of the text. An object's keys and values follow it in turn.
    entries: Vec<Entry>,
}

/// The limit on a document's size keeps both numbers in range.
#[derive(Clone, Copy)]
struct Entry {
    start: u32,
    /// The index of the first later entry that is not inside this one.
    next: u32,
}

/// A value in a tree, or a key.
#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    tree: &'a Tree<'a>,
    index: usize,
}

pub(super) enum Kind<'a> {
    Null,
    Boolean(bool),
    /// As it is written.
    Number(&'a str),
    String(Cow<'a, str>),
    List,
    Object,
}

/// A key of an object, and its value.
#[derive(Clone)]
pub(super) struct Member<'a> {
    pub key: Cow<'a, str>,
    pub key_start: usize,
    pub value: Value<'a>,
}

impl<'t> Tree<'t> {
    /// `None` if the text has only comments and spaces.
    pub fn parse(text: &'t str) -> Result<Option<Self>, Fault> {
        let mut parser = Parser { scanner: Scanner::new(text, &ScannerOptions::default()), entries: Vec::new() };
        let Some(first) = parser.next()? else { return Ok(None) };
        parser.value(Some(first), 0)?;
        match parser.next()? {
            None => Ok(Some(Self { text, entries: parser.entries })),
            Some(_) => parser.expected("the end of the file"),
        }
    }

    pub fn root(&self) -> Value<'_> {
        Value { tree: self, index: 0 }
    }
}

impl<'a> Value<'a> {
    /// Its offset in the text.
    pub fn start(self) -> usize {
        self.tree.entries[self.index].start as usize
    }

    pub fn kind(self) -> Kind<'a> {
        let rest = &self.tree.text[self.start()..];
        match Scanner::new(rest, &ScannerOptions::default()).scan() {
            Ok(Some(Token::Null)) => Kind::Null,
            Ok(Some(Token::Boolean(flag))) => Kind::Boolean(flag),
            Ok(Some(Token::Number(digits))) => Kind::Number(digits),
            Ok(Some(Token::String(text))) => Kind::String(text),
            Ok(Some(Token::Word(bare_key))) => Kind::String(bare_key.into()),
            Ok(Some(Token::OpenBracket)) => Kind::List,
            Ok(Some(Token::OpenBrace)) => Kind::Object,
            _ => unreachable!("the parser took this token for a key or a value"),
        }
    }

    /// The elements of a list.
    pub fn elements(self) -> impl Iterator<Item = Self> {
        let Self { tree, index } = self;
        let indices = std::iter::successors(Some(index + 1), |&child| Some(tree.entries.get(child)?.next as usize));
        indices
            .take_while(move |&child| child < tree.entries[index].next as usize)
            .map(move |index| Self { tree, index })
    }

    /// The members of an object. Other values have none.
    pub fn members(self) -> impl Iterator<Item = Member<'a>> {
        let keys = matches!(self.kind(), Kind::Object).then(|| self.elements().step_by(2));
        keys.into_iter().flatten().map(|key| Member {
            key: key.as_key(),
            key_start: key.start(),
            value: Self { index: key.index + 1, ..key },
        })
    }

    /// The value of an object's `key`.
    pub fn get(self, key: &str) -> Option<Self> {
        self.members().find(|member| member.key == key).map(|member| member.value)
    }

    fn as_key(self) -> Cow<'a, str> {
        match self.kind() {
            Kind::String(text) => text,
            Kind::Number(digits) => digits.into(),
            Kind::Boolean(flag) => flag.to_string().into(),
            Kind::Null => "null".into(),
            Kind::List | Kind::Object => unreachable!("the parser takes neither for a key"),
        }
    }
}

struct Parser<'t> {
    scanner: Scanner<'t>,
    entries: Vec<Entry>,
}

impl<'t> Parser<'t> {
    /// Reads the value that starts with `token`, inside `depth` lists and objects.
    fn value(&mut self, token: Option<Token>, depth: usize) -> Result<(), Fault> {
        let index = self.note();
        match token {
            Some(Token::OpenBracket) => self.contents(Token::CloseBracket, depth + 1)?,
            Some(Token::OpenBrace) => self.contents(Token::CloseBrace, depth + 1)?,
            Some(Token::String(_) | Token::Number(_) | Token::Boolean(_) | Token::Null) => {}
            _ => return self.expected("a value"),
        }
        self.entries[index].next = self.entries.len() as u32;
        Ok(())
    }

    /// Reads the rest of a list or an object, up to `close`.
    fn contents(&mut self, close: Token, depth: usize) -> Result<(), Fault> {
        if depth > limits::NESTING {
            return self.fault(format!("the nesting is deeper than the limit of {}", limits::NESTING));
        }
        loop {
            let mut token = self.next()?;
            if token.as_ref() == Some(&close) {
                return Ok(());
            }
            if close == Token::CloseBrace {
                self.key(token)?;
                token = self.next()?;
            }
            self.value(token, depth)?;
            match self.next()? {
                Some(Token::Comma) => {}
                Some(token) if token == close => return Ok(()),
                // A missing comma is more often a slip than a style: `[1 000]` must not become two numbers.
                _ => return self.expected(&format!("`,` or `{}`", close.as_str())),
            }
        }
    }

    /// Reads the key `token`, which need not be quoted, and its colon.
    fn key(&mut self, token: Option<Token>) -> Result<(), Fault> {
        let Some(Token::String(_) | Token::Word(_) | Token::Number(_) | Token::Boolean(_) | Token::Null) = token else {
            return self.expected("a key");
        };
        self.note();
        if self.next()? == Some(Token::Colon) { Ok(()) } else { self.expected("`:`") }
    }

    /// Adds an entry with nothing inside it for the last token, and returns its index.
    fn note(&mut self) -> usize {
        let index = self.entries.len();
        self.entries.push(Entry { start: self.scanner.token_start() as u32, next: index as u32 + 1 });
        index
    }

    /// The next token that is no comment.
    fn next(&mut self) -> Result<Option<Token<'t>>, Fault> {
        loop {
            match self.scanner.scan() {
                Ok(Some(Token::CommentLine(_) | Token::CommentBlock(_))) => {}
                Ok(token) => return Ok(token),
                Err(error) => {
                    return Err(Fault {
                        message: error.kind().to_string().to_lowercase(),
                        offset: Some(error.range().start),
                    });
                }
            }
        }
    }

    fn expected<T>(&self, what: &str) -> Result<T, Fault> {
        let ending = if self.scanner.token().is_none() { ", but the file ends" } else { "" };
        self.fault(format!("expected {what}{ending}"))
    }

    fn fault<T>(&self, message: String) -> Result<T, Fault> {
        Err(Fault { message, offset: Some(self.scanner.token_start()) })
    }
}
