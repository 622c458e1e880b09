//! The errors and warnings of loading and importing.

use crate::{Error, ErrorCode, Result};
use std::collections::HashSet;
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The error for a file that breaks the specification in the way that `cause` says.
pub fn damaged(cause: impl Display) -> Error {
    Error::new(ErrorCode::InvalidFile, format!("The model is damaged: {cause}. Export or download it again."))
}

/// Runs another crate's decoder, some of which panic on damaged data. In a browser a panic cannot be caught; it ends
/// the worker, and the page reports the same error.
pub fn contained<T>(what: &str, decode: impl FnOnce() -> T) -> Result<T> {
    catch_unwind(AssertUnwindSafe(decode)).map_err(|_| damaged(format_args!("{what} cannot be decoded")))
}

/// Text from a file, in quotes, and cut short so that it cannot flood a message.
pub fn quoted(text: &str) -> String {
    const MAX_CHARS: usize = 200;
    match text.char_indices().nth(MAX_CHARS) {
        Some((end, _)) => format!("\"{}…\"", &text[..end]),
        None => format!("\"{text}\""),
    }
}

/// The distinct names in quotes, up to `most` and then their number. `None` if all are empty.
pub fn listed<'a>(names: impl Iterator<Item = &'a str>, most: usize) -> Option<String> {
    let mut seen = HashSet::new();
    let names: Vec<_> = names.filter(|name| !name.is_empty() && seen.insert(*name)).collect();
    let mut shown: Vec<_> = names.iter().take(most).map(|name| quoted(name)).collect();
    let last = if names.len() > most { format!("{} more", names.len() - most) } else { shown.pop()? };
    Some(if shown.is_empty() { last } else { format!("{} and {last}", shown.join(", ")) })
}

/// Distinct warnings, in the order in which they arose.
#[derive(Clone, Default)]
pub struct Warnings(Vec<String>);

impl Warnings {
    const MAX: usize = 100;

    pub fn add(&mut self, warning: impl Into<String>) {
        let warning = warning.into();
        if self.0.len() < Self::MAX && !self.0.contains(&warning) {
            self.0.push(warning);
        }
    }

    pub fn into_list(self) -> Vec<String> {
        self.0
    }
}

#[test]
fn a_decoders_panic_is_a_typed_error() {
    let error = contained::<()>("image 3", || panic!("overflow")).unwrap_err();
    assert!(error.code == ErrorCode::InvalidFile && error.message.contains("image 3"));
}
