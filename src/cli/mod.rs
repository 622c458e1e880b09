//! The `birnam` command, which runs natively and as wasm under Node. `docs/reference/command-line.md` is its manual.

mod arguments;
mod bake;
#[cfg(not(target_arch = "wasm32"))]
mod bench;
mod files;
mod inspect;
mod measure;
mod output;
mod settings;

use crate::{ErrorCode, Result, os, webgpu::device::Gpu};
use arguments::Arguments;
use output::Output;
use std::ffi::OsString;

const HELP: &str = include_str!("help.txt");

/// Gives whether every file succeeded.
async fn run(mut arguments: Arguments, output: Output) -> Result<bool> {
    match std::mem::take(&mut arguments.command).as_str() {
        _ if arguments.switch("version") => output::print(concat!("birnam ", env!("CARGO_PKG_VERSION"))),
        command if command == "help" || arguments.switch("help") => output::print(HELP.trim_end()),
        "bake" => return bake::run(arguments, output).await,
        "inspect" => return inspect::run(arguments, output),
        "measure" => measure::run(arguments, output).await?,
        #[cfg(not(target_arch = "wasm32"))]
        "bench" => bench::run(arguments, output).await?,
        #[cfg(target_arch = "wasm32")]
        "bench" => return Err(arguments::usage_error("`bench` is only in the native command, which cargo installs")),
        "" => return Err(arguments::usage_error("Name a command")),
        other => return Err(arguments::usage_error(format_args!("There is no command \"{other}\""))),
    }
    Ok(true)
}

/// Runs the words that follow the program's name, and returns the exit code.
pub async fn main(words: Vec<OsString>) -> u8 {
    let output = Output::new(&words);
    match async { run(Arguments::parse(words)?, output).await }.await {
        Ok(all_succeeded) => u8::from(!all_succeeded),
        Err(error) => {
            output.fatal(&error);
            match error.code {
                ErrorCode::InvalidArgument => 2,
                ErrorCode::NoWebgpu => 3,
                _ => 1,
            }
        }
    }
}

async fn open_gpu() -> Result<Gpu> {
    os::load_webgpu().await?;
    Gpu::request().await
}
