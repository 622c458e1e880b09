//! The native `birnam` command.

fn main() -> std::process::ExitCode {
    pollster::block_on(birnam::cli::main(std::env::args_os().skip(1).collect())).into()
}
