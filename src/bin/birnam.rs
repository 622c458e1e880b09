//! The native `birnam` command, or as wasm the renderer's module.
//!
//! Trunk builds this and not a `cdylib`, because Cargo skips link-time optimisation for a library that is also an `rlib`.

#![cfg_attr(target_arch = "wasm32", no_main)]

#[cfg(target_arch = "wasm32")]
use birnam as _;

#[cfg(not(target_arch = "wasm32"))]
fn main() -> std::process::ExitCode {
    #[cfg(feature = "cli")]
    return pollster::block_on(birnam::cli::main(std::env::args_os().skip(1).collect())).into();
    #[cfg(not(feature = "cli"))]
    {
        eprintln!("birnam: this build lacks the `cli` feature.");
        std::process::ExitCode::FAILURE
    }
}
