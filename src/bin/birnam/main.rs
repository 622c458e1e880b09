//! The `birnam` command. `docs/reference/command-line.md` is its manual.

mod arguments;
mod bake;
mod bench;
mod files;
mod inspect;
mod measure;
mod output;
mod settings;

use arguments::Arguments;
use birnam::{ErrorCode, Result};
use output::Output;
use std::process::ExitCode;

const HELP: &str = include_str!("help.txt");

/// Gives whether every file succeeded.
async fn run(mut arguments: Arguments, output: Output) -> Result<bool> {
    match std::mem::take(&mut arguments.command).as_str() {
        _ if arguments.switch("version") => output::print(concat!("birnam ", env!("CARGO_PKG_VERSION"))),
        command if command == "help" || arguments.switch("help") => output::print(HELP.trim_end()),
        "bake" => return bake::run(arguments, output).await,
        "inspect" => return inspect::run(arguments, output),
        "measure" => measure::run(arguments, output).await?,
        "bench" => bench::run(arguments, output).await?,
        "" => return Err(arguments::misuse("Name a command")),
        other => return Err(arguments::misuse(format_args!("There is no command \"{other}\""))),
    }
    Ok(true)
}

fn main() -> ExitCode {
    let output = Output::from_environment();
    match Arguments::from_environment().and_then(|arguments| pollster::block_on(run(arguments, output))) {
        Ok(all_succeeded) => u8::from(!all_succeeded).into(),
        Err(error) => {
            output.fatal(&error);
            ExitCode::from(match error.code {
                ErrorCode::InvalidArgument => 2,
                ErrorCode::NoWebgpu => 3,
                _ => 1,
            })
        }
    }
}
