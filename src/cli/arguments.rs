//! The command line. Each command takes the options that it knows, and what is left over is an error.

use crate::{Error, ErrorCode, Result, os, webgpu::techniques::BakeOptions};
use lexopt::Arg;
use serde::Deserialize;
use serde_json::{Value, json};
use std::{collections::BTreeMap, ffi::OsString, fmt::Display, path::PathBuf, str::FromStr};

/// The options that take no value.
const SWITCHES: [&str; 13] = [
    "below",
    "everything",
    "force",
    "help",
    "json",
    "lossless",
    "measure",
    "no-mesh",
    "png",
    "quiet",
    "split",
    "uncompressed",
    "version",
];

#[derive(Default)]
pub struct Arguments {
    pub command: String,
    pub paths: Vec<PathBuf>,
    /// Where one value is wanted, the last counts.
    options: BTreeMap<String, Vec<OsString>>,
}

pub fn usage_error(cause: impl Display) -> Error {
    Error::new(ErrorCode::InvalidArgument, format!("{cause}. See `birnam --help`."))
}

fn unknown(name: &str) -> Error {
    usage_error(format_args!("This command has no option --{name}"))
}

impl Arguments {
    pub fn parse(words: Vec<OsString>) -> Result<Self> {
        let (mut parser, mut it) = (lexopt::Parser::from_args(words), Self::default());
        while let Some(argument) = parser.next().map_err(usage_error)? {
            let name = match argument {
                Arg::Value(word) => {
                    match it.command.is_empty() {
                        true => it.command = word.to_string_lossy().into(),
                        false => it.paths.push(os::path(word)),
                    }
                    continue;
                }
                Arg::Long(name) => name,
                Arg::Short('o') => "out",
                Arg::Short('q') => "quiet",
                Arg::Short('h') => "help",
                Arg::Short('V') => "version",
                Arg::Short(_) => return Err(usage_error(argument.unexpected())),
            }
            .to_owned();
            let value = match SWITCHES.contains(&name.as_str()) {
                true => OsString::new(),
                false => {
                    parser.value().map_err(|_| usage_error(format_args!("--{name} is unknown, or needs a value")))?
                }
            };
            it.options.entry(name).or_default().push(value);
        }
        // `Output` has read these.
        it.options.retain(|name, _| name != "json" && name != "quiet");
        Ok(it)
    }

    pub fn switch(&mut self, name: &str) -> bool {
        self.options.remove(name).is_some()
    }

    pub fn path(&mut self, name: &str) -> Option<PathBuf> {
        self.last(name).map(os::path)
    }

    fn last(&mut self, name: &str) -> Option<OsString> {
        self.options.remove(name)?.pop()
    }

    /// The values of an option that may be repeated.
    pub fn each(&mut self, name: &str) -> Vec<String> {
        self.options.remove(name).into_iter().flatten().map(|value| value.to_string_lossy().into()).collect()
    }

    /// The meaning of an option's value, which must be one of some words.
    pub fn choice<T: Copy>(&mut self, name: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
        let Some(given) = self.last(name) else { return Ok(None) };
        let words: Vec<_> = choices.iter().map(|&(word, _)| word).collect();
        let chosen = choices.iter().find(|&&(word, _)| given == word).map(|&(_, meaning)| Some(meaning));
        chosen.ok_or_else(|| usage_error(format_args!("--{name} must be one of {}", words.join(", "))))
    }

    /// An option's value, where `rule` says what it must be.
    pub fn parsed<T: FromStr>(&mut self, name: &str, rule: &str) -> Result<Option<T>> {
        let parse = |text: OsString| text.to_str().and_then(|text| text.parse().ok());
        let wrong = || usage_error(format_args!("--{name} must be {rule}"));
        self.last(name).map(|text| parse(text).ok_or_else(wrong)).transpose()
    }

    /// Takes every field of [`BakeOptions`], spelt in kebab case.
    pub fn bake_options(&mut self) -> Result<BakeOptions> {
        let mut fields = json!(BakeOptions::default());
        let names: Vec<_> = fields.as_object().into_iter().flat_map(|fields| fields.keys().cloned()).collect();
        let mut options = BakeOptions::default();
        for field in names {
            let dashed = |letter: char| letter.is_uppercase().then_some('-').into_iter().chain(letter.to_lowercase());
            let name: String = field.chars().flat_map(dashed).collect();
            let Some(text) = self.parsed::<String>(&name, "text")? else { continue };
            fields[field] = text.parse().unwrap_or(Value::String(text));
            options = BakeOptions::deserialize(&fields).map_err(|error| {
                usage_error(format_args!("--{name} is wrong: {}", error.to_string().replace("u32", "a whole number")))
            })?;
        }
        options.recipe().map(|_| options)
    }

    /// Gives the paths, of which there must be so many.
    pub fn finish(self, wanted: std::ops::RangeInclusive<usize>, what: &str) -> Result<Vec<PathBuf>> {
        match self.options.keys().next() {
            Some(name) => Err(unknown(name)),
            None if wanted.contains(&self.paths.len()) => Ok(self.paths),
            None => Err(usage_error(format_args!("Name {what}"))),
        }
    }
}
