//! Links the shaders, validates every variant, and writes what Rust needs to know of them.

#[cfg(feature = "render")]
mod bindings;
#[cfg(feature = "shaders")]
mod exports;
#[cfg(feature = "webgl")]
mod glsl;
#[cfg(any(feature = "render", feature = "webgl"))]
mod link;
#[cfg(feature = "render")]
mod programs;
#[cfg(feature = "shaders")]
mod records;

fn main() {
    println!("cargo::rerun-if-changed=shaders");
    #[cfg(feature = "shaders")]
    let out = std::path::PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    #[cfg(feature = "render")]
    programs::write_all(&out);
    #[cfg(feature = "shaders")]
    exports::write(&out);
    #[cfg(feature = "webgl")]
    glsl::write(&out);
}
