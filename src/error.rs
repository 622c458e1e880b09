//! The one error type. Its code is stable; its message names the cause and the remedy.

use serde::{Deserialize, Serialize};
use std::{fmt, ops::RangeInclusive};
use tsify::Tsify;

pub type Result<T> = std::result::Result<T, Error>;

/// What kind of failure an [`Error`] is. JavaScript sees these names in kebab case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "kebab-case")]
pub enum ErrorCode {
    /// An argument is out of range, not finite or of the wrong length.
    InvalidArgument,
    /// An instance id was removed or never handed out.
    UnknownId,
    /// The object was used after `dispose`.
    Disposed,
    /// An asset that still has instances cannot be disposed.
    InUse,
    /// The task was cancelled.
    Cancelled,
    /// A file is damaged or breaks its specification.
    InvalidFile,
    /// A file is of a format, version or required extension that Birnam does not read.
    UnsupportedFile,
    /// A file needs a decoder that only the `codecs` feature has. In a browser it is then fetched, so this never shows.
    NeedsCodecs,
    /// A file that a model refers to was not supplied.
    MissingFile,
    /// A file could not be fetched or read.
    FetchFailed,
    /// A file could not be written, or must not be.
    WriteFailed,
    /// A model refers to a file outside the places that it may reach.
    ForbiddenUri,
    /// A model has nothing to draw.
    EmptyModel,
    /// A stated limit was passed.
    LimitExceeded,
    /// The GPU, or the budget given for it, has no room.
    OutOfMemory,
    /// There is no WebGPU adapter.
    NoWebgpu,
    /// The GPU device was lost.
    DeviceLost,
    /// The GPU rejected a command.
    Gpu,
}

/// A failure that left the object it came from usable and unchanged.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Error {
    pub code: ErrorCode,
    pub message: String,
}

impl Error {
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    /// An [`ErrorCode::InvalidArgument`] that names the argument: "`count` must be ...".
    pub fn argument(name: &str, rule: impl fmt::Display) -> Self {
        Self::new(ErrorCode::InvalidArgument, format!("`{name}` {rule}."))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// The value of an argument, if it lies in its range.
pub(crate) fn within<T: PartialOrd + fmt::Display>(name: &str, value: T, range: RangeInclusive<T>) -> Result<T> {
    let rule = || Error::argument(name, format_args!("must be from {} to {}", range.start(), range.end()));
    range.contains(&value).then_some(value).ok_or_else(rule)
}
