//! Results go to standard output, as text or as one JSON document. Progress and errors go to standard error.

use crate::{Error, Task, os};
use serde::Serialize;
use std::ffi::OsString;

pub fn print(text: impl std::fmt::Display) {
    os::write_stdout(&format!("{text}\n"));
}

pub fn print_error(text: impl std::fmt::Display) {
    os::write_stderr(&format!("{}\n", printable(&text.to_string())));
}

/// Text from a file, without the control characters that a terminal would obey.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

pub fn megabytes(bytes: u64) -> String {
    format!("{:.2} MB", bytes as f64 / 1e6)
}

#[derive(Clone, Copy)]
pub struct Output {
    json: bool,
    quiet: bool,
}

impl Output {
    /// Read apart from the other options, so that an error in those is reported in the right form too.
    pub fn new(words: &[OsString]) -> Self {
        let has = |flag: &str| words.iter().take_while(|&word| word != "--").any(|word| word == flag);
        Self { json: has("--json"), quiet: has("--quiet") || has("-q") }
    }

    pub fn result(self, json: &impl Serialize, text: impl FnOnce() -> String) {
        match self.json {
            true => print(serde_json::to_string_pretty(json).expect("reports have only structs, lists and numbers")),
            false => print(text().trim_end()),
        }
    }

    pub fn note(self, text: impl std::fmt::Display) {
        if !self.quiet {
            print_error(text);
        }
    }

    pub fn fatal(self, error: &Error) {
        print_error(format_args!("birnam: {error}"));
        if self.json {
            print(serde_json::json!({ "error": error }));
        }
    }

    /// A percentage after a label, on a terminal only, which is wiped when dropped.
    pub fn progress(self, label: String) -> Progress {
        Progress((!self.quiet && os::stderr_is_terminal()).then_some(label))
    }
}

pub struct Progress(Option<String>);

/// Returns to the start of the line, and erases it.
const WIPE: &str = "\r\x1b[K";

impl Task for Progress {
    fn progress(&self, fraction: f32) {
        if let Some(label) = &self.0 {
            os::write_stderr(&format!("{WIPE}{label} {:.0}%", 100.0 * fraction));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.0.is_some() {
            os::write_stderr(WIPE);
        }
    }
}
